package org.ostraca.cluster.client;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Link;

/** What a process knows of one group's replicas: which of them leads, and which do not answer. */
final class LeaderFinder {
    /** A group that has lacked a majority for this long is not merely changing leaders. */
    private static final long OUTAGE_MILLIS = 3_000;

    /** A restart is the only failover that a lone replica has. */
    private static final long LONE_OUTAGE_MILLIS = 15_000;

    private static final long MILLIS_BETWEEN_POLLS = 10;

    private final Env env;
    private final Link link;
    private final String group;
    private final GroupClient.Directory directory;
    private final AtomicReference<@Nullable String> leader = new AtomicReference<>();

    /** A node that owes an answer is not asked again, so a paused one holds up nothing. */
    private final Set<String> asking = ConcurrentHashMap.newKeySet();

    private final Set<String> absent = ConcurrentHashMap.newKeySet();
    private final AtomicLong latestGeneration = new AtomicLong();
    private volatile @Nullable Deadline sincePoll;
    private volatile @Nullable Deadline outage;

    LeaderFinder(Env env, Link link, String group, GroupClient.Directory directory) {
        this.env = env;
        this.link = link;
        this.group = group;
        this.directory = directory;
    }

    /** The address of the latest node that acted as the leader. */
    @Nullable
    String leader() {
        return leader.get();
    }

    /** Where a request for the leader should go, or null while that is unknown. */
    @Nullable
    String destination() {
        String known = leader.get();
        if (known != null) {
            return known;
        }
        List<String> addresses = directory.addresses(group);
        return addresses.size() == 1 ? addresses.get(0) : null;
    }

    void served(String address) {
        if (leader.get() == null) {
            leader.compareAndSet(null, address);
            outage = null;
        }
    }

    void refused(String address) {
        leader.updateAndGet(known -> address.equals(known) ? null : known);
    }

    /** Whether the node could not be reached, or had no replica, when it was last asked. */
    boolean isAbsent(String address) {
        return absent.contains(address);
    }

    void poll() {
        pollEvery(MILLIS_BETWEEN_POLLS);
    }

    /** Asks every node about its part in the group, unless that was done lately. The answers come in later. */
    void pollEvery(long millis) {
        Deadline since = sincePoll;
        if (since != null && since.elapsedMillis() < millis) {
            return;
        }
        sincePoll = new Deadline(env, 0);
        for (String address : directory.addresses(group)) {
            if (asking.add(address)) {
                link.call(address, group, new NodeRequest.Inspect()).whenComplete((hosting, failure) -> {
                    heard(address, hosting);
                    asking.remove(address);
                });
            }
        }
    }

    void heard(String address, NodeRequest.@Nullable Hosting hosting) {
        if (hosting != null && hosting.hosted()) {
            absent.remove(address);
        } else {
            absent.add(address);
        }
        if (hosting != null && isCurrent(hosting.generation()) && hosting.leading()) {
            leader.set(address);
        } else {
            refused(address);
        }
        // A replica that has been moved away may still be there, and answer like any follower.
        if (leader.get() == null || absent.contains(address)) {
            directory.doubt(group);
        }
        long present = directory.addresses(group).stream()
                .filter(other -> !absent.contains(other))
                .count();
        if (leader.get() != null || present > directory.replicas(group) / 2) {
            outage = null;
        } else if (outage == null) {
            outage = new Deadline(env, 0);
        }
    }

    private boolean isCurrent(long generation) {
        return latestGeneration.accumulateAndGet(generation, Math::max) == generation
                && directory.recognizes(group, generation);
    }

    /** Whether most of the replicas have been out of reach for longer than an election would take. */
    boolean isDown() {
        Deadline since = outage;
        int replicas = directory.replicas(group);
        return since != null
                && replicas > 0
                && since.elapsedMillis() > (replicas == 1 ? LONE_OUTAGE_MILLIS : OUTAGE_MILLIS);
    }
}
