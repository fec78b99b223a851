package org.ostraca.router.routing;

import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import org.ostraca.cluster.protocol.RequestUnits;

/** What one command has cost so far, and which shards it has asked. Safe on any thread. */
public final class Cost {
    private final Set<String> shards = new HashSet<>(2);
    private long units;

    /** The units are the hundredths that {@link RequestUnits} counts. */
    public synchronized void add(String shard, long more) {
        shards.add(shard);
        units += more;
    }

    public synchronized double requestUnits() {
        return (double) units / RequestUnits.ONE;
    }

    public synchronized Set<String> shards() {
        return new TreeSet<>(shards);
    }

    public synchronized int shardsAsked() {
        return shards.size();
    }

    /** Passes on what a cursor has run up, to the command that reads its batch. */
    public void moveTo(Cost other) {
        Set<String> asked;
        long spent;
        synchronized (this) {
            asked = new TreeSet<>(shards);
            spent = units;
            shards.clear();
            units = 0;
        }
        synchronized (other) {
            other.shards.addAll(asked);
            other.units += spent;
        }
    }
}
