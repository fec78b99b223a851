package org.ostraca.router.routing;

import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.RequestUnits;

/** What one command has cost so far, and which shards it has asked. Safe on any thread. */
public final class Cost {
    private final Set<String> shards = new HashSet<>(2);
    private long units;
    private Effort effort = Effort.NONE;
    private long heldBackNanos;
    private volatile @Nullable String refusal;
    private volatile boolean awaitingData;
    private volatile long cursorOperation;

    /** The units are the hundredths that {@link RequestUnits} counts. */
    public synchronized void add(String shard, long more) {
        shards.add(shard);
        units += more;
    }

    public synchronized void add(String shard, long more, @Nullable Effort taken) {
        add(shard, more);
        effort = effort.plus(taken);
        if (refusal != null) {
            refusal = null;
        }
    }

    public synchronized Effort effort() {
        return effort;
    }

    /** Counts a pause before a refused request is sent again. */
    public CompletableFuture<Void> heldBack(Env env, OstracaException why, CompletableFuture<Void> pause) {
        long began = env.nanoTime();
        refusal = why.getMessage();
        return pause.thenRun(() -> addHeldBack(env.nanoTime() - began));
    }

    private synchronized void addHeldBack(long nanos) {
        heldBackNanos += nanos;
    }

    /** For locks, and after refusals. */
    public synchronized long waitedMicros() {
        return effort.waitedMicros() + TimeUnit.NANOSECONDS.toMicros(heldBackNanos);
    }

    /** What a shard said when it last refused, unless one has served the command since. */
    public @Nullable String refusal() {
        return refusal;
    }

    /** The command is meant to wait until there is something new, so its time says nothing of the cluster's speed. */
    public void awaitData() {
        awaitingData = true;
    }

    /** The command reads on where this one stopped. */
    public void continues(long operation) {
        cursorOperation = operation;
    }

    /** The id under which the shards work for the command with this one. */
    public long operation(long command) {
        return cursorOperation != 0 ? cursorOperation : command;
    }

    public boolean awaitsData() {
        return awaitingData;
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
        Effort taken;
        long heldBack;
        synchronized (this) {
            asked = new TreeSet<>(shards);
            spent = units;
            shards.clear();
            taken = effort;
            heldBack = heldBackNanos;
            units = 0;
            effort = Effort.NONE;
            heldBackNanos = 0;
        }
        synchronized (other) {
            other.shards.addAll(asked);
            other.units += spent;
            other.effort = other.effort.plus(taken);
            other.heldBackNanos += heldBack;
        }
    }
}
