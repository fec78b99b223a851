package org.ostraca.router.insight;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.index.IndexSpec;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/**
 * Checks one snapshot of a collection: on every replica its indexes against its documents, the replicas against each other,
 * and the guards of all shards against the documents of all. Its methods block.
 */
public final class Validator {
    private final Cluster cluster;
    private final Route route;
    private final Deadline deadline;
    private final String name;
    private final Map<Long, String> indexes = new LinkedHashMap<>();
    private final Set<Long> invalidIndexes = new HashSet<>();
    private final Checksums total = new Checksums();
    private final Map<String, Findings> shards = new TreeMap<>();

    private record Findings(Checksums sums, List<String> errors, List<String> warnings) {}

    private static final class Checksums {
        private final Map<String, ReadRequest.Checksum> sums = new TreeMap<>();

        void add(ReadRequest.Checksum more) {
            sums.merge(more.of() + " " + more.index(), more, ReadRequest.Checksum::plus);
        }

        ReadRequest.Checksum get(ReadRequest.Checked of, long index) {
            return sums.getOrDefault(of + " " + index, new ReadRequest.Checksum(of, index, 0, 0));
        }

        /** Null if the two are the same. */
        @Nullable
        String compare(ReadRequest.Checked stored, ReadRequest.Checked due, long index) {
            return get(stored, index).sum() == get(due, index).sum()
                    ? null
                    : "has " + get(stored, index).count() + " entries, which are not the "
                            + get(due, index).count() + " that the documents need";
        }
    }

    public Validator(Cluster cluster, Route route, Deadline deadline) {
        this.cluster = cluster;
        this.route = route;
        this.deadline = deadline;
        name = "validate-" + cluster.env().newUuid();
        if (route.collection().kind().hasIdIndex()) {
            indexes.put(Tally.ID_INDEX, IndexSpec.ID_INDEX_NAME);
        }
        route.collection().stored().indexes().stream()
                .filter(IndexDefinition::ready)
                .forEach(index -> indexes.put(index.id(), index.name()));
    }

    /** Throws a refusal if the route is or becomes stale. */
    public Doc run() {
        cluster.env().await(cluster.catchUpClock());
        long time = cluster.clock().next();
        Scope nothing = new Scope(List.of(), List.of());
        Map<String, Scope> buckets = route.topology().buckets().divide(Scope.ALL_BUCKETS);
        for (String shard : route.topology().holders(route.collection())) {
            Target target = Target.of(route.collection(), route.owners().getOrDefault(shard, nothing));
            checkShard(
                    shard,
                    target,
                    route.guards().indexes().isEmpty() ? nothing : requireNonNull(buckets.get(shard)),
                    time);
        }
        Findings all = new Findings(total, new ArrayList<>(), new ArrayList<>());
        Doc raw = Doc.doc();
        shards.forEach((shard, its) -> {
            all.errors.addAll(its.errors);
            all.warnings.addAll(its.warnings);
            raw.add(shard, report(its).add("ok", 1.0));
        });
        indexes.keySet()
                .forEach(index -> note(
                        all,
                        index,
                        "Across shards,",
                        total.compare(ReadRequest.Checked.GUARDS, ReadRequest.Checked.GUARDS_DUE, index)));
        return report(all).add("readTimestamp", new BsonTimestamp(time)).add("raw", raw);
    }

    private void checkShard(String shard, Target target, Scope guards, long time) {
        Scope all = new Scope(
                target.scope().tokens(),
                target.scope().buckets().isEmpty()
                        ? guards.buckets()
                        : target.scope().buckets(),
                List.of(),
                target.scope().ranges());
        ReadRequest.Mark mark = cluster.env()
                .await(cluster.ask(
                        shard,
                        new ReadRequest.FindMark(
                                Target.of(route.collection(), all), ReadTime.of(ReadTime.Kind.EXACT, time))));
        Findings findings = new Findings(new Checksums(), new ArrayList<>(), new ArrayList<>());
        Node first = null;
        for (Node node : route.topology().group(shard).nodes()) {
            String replica = "The replica of " + shard + " on " + node.name();
            Checksums sums;
            try {
                sums = sumUp(shard, node, position -> new ReadRequest.Digest(target, guards, mark, position), time);
            } catch (OstracaException e) {
                if (!GroupClient.isTransient(e)) {
                    throw e;
                }
                findings.warnings.add(replica + " was not checked: " + e.getMessage());
                continue;
            }
            indexes.keySet()
                    .forEach(index -> note(
                            findings,
                            index,
                            replica + ":",
                            sums.compare(ReadRequest.Checked.ENTRIES, ReadRequest.Checked.ENTRIES_DUE, index)));
            if (first == null) {
                first = node;
                sums.sums.values().forEach(findings.sums::add);
                sums.sums.values().forEach(total::add);
            } else if (!sums.sums.equals(findings.sums.sums)) {
                findings.errors.add(replica + " differs from that on " + first.name());
            }
        }
        if (first == null) {
            throw ErrorCode.HOST_UNREACHABLE.error(String.join(". ", findings.warnings));
        }
        shards.put(shard, findings);
    }

    private Checksums sumUp(String shard, Node node, Function<byte @Nullable [], ReadRequest.Digest> page, long time) {
        Checksums sums = new Checksums();
        byte[] position = null;
        do {
            deadline.check();
            route.topology()
                    .holders(route.collection())
                    .forEach(holder -> cluster.ask(holder, new ReadRequest.KeepVersions(name, time, List.of())));
            ReadRequest.Digests digests =
                    cluster.env().await(cluster.askNode(node.linkAddress(), shard, page.apply(position)));
            digests.sums().forEach(sums::add);
            position = digests.next();
        } while (position != null);
        return sums;
    }

    private void note(Findings findings, long index, String subject, @Nullable String mismatch) {
        if (mismatch != null) {
            invalidIndexes.add(index);
            findings.errors.add(subject + " the index '" + indexes.get(index) + "' " + mismatch);
        }
    }

    /** An unsharded collection's documents are their own index on {@code _id}. */
    private Doc report(Findings findings) {
        long documents = findings.sums.get(ReadRequest.Checked.DOCUMENTS, 0).count();
        Doc keys = Doc.doc();
        Doc details = Doc.doc();
        indexes.forEach((index, named) -> {
            keys.addCount(
                    named,
                    index == Tally.ID_INDEX && !route.collection().isSharded()
                            ? documents
                            : findings.sums
                                    .get(ReadRequest.Checked.ENTRIES, index)
                                    .count());
            details.add(named, Doc.doc().add("valid", findings.errors.isEmpty() || !invalidIndexes.contains(index)));
        });
        return Doc.doc()
                .add("ns", route.collection().namespace().toString())
                .add("uuid", new BsonBinary(route.collection().uuid()))
                .addCount("nrecords", documents)
                .add("nIndexes", indexes.size())
                .add("keysPerIndex", keys)
                .add("indexDetails", details)
                .add("valid", findings.errors.isEmpty())
                .add("repaired", false)
                .add("warnings", Doc.strings(findings.warnings))
                .add("errors", Doc.strings(findings.errors));
    }
}
