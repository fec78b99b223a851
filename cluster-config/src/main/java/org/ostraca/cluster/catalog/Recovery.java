package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.name.Namespace;

/**
 * The latest recovery of groups from a minority of their replicas, and how far the cluster has been put right.
 *
 * @param catalogInDoubt the catalog itself may be behind the shards, so nothing is done on its word
 * @param indexes those that a recovered shard lacked, and that are to be built again
 * @param findings what the operator must look at
 * @param unlisted how many findings there were beyond those
 */
public record Recovery(
        List<Group> groups,
        Stage stage,
        boolean catalogInDoubt,
        List<Index> indexes,
        List<String> findings,
        long unlisted) {
    public static final Recovery NONE = new Recovery(List.of(), Stage.DONE, false, List.of(), List.of(), 0);
    public static final int MAX_FINDINGS = 1_000;

    /** {@code noticed} is when the catalog learnt of it, and so when it began to serve. */
    public record Group(String name, long noticed) {}

    public record Index(Namespace collection, BsonDocument spec) {}

    public enum Stage {
        /** The catalog is yet to be compared with the shards. Copies and index builds are undone. */
        NOTICED,
        /** The shards are being told what the catalog has, and their guards written anew. */
        ALIGNING,
        /** Indexes are being built, and transactions listed. */
        REBUILDING,
        DONE
    }

    /** One that is unfinished starts again. */
    Recovery with(Group group) {
        Recovery base = stage == Stage.DONE ? NONE : this;
        return new Recovery(
                Stream.concat(base.groups.stream(), Stream.of(group)).toList(),
                Stage.NOTICED,
                base.catalogInDoubt || group.name.equals(ReplicaGroup.CATALOG),
                base.indexes,
                base.findings,
                base.unlisted);
    }

    public Recovery aligning(List<Index> lacking) {
        return new Recovery(
                groups,
                Stage.ALIGNING,
                false,
                Stream.concat(indexes.stream(), lacking.stream()).distinct().toList(),
                findings,
                unlisted);
    }

    public Recovery at(Stage next) {
        return new Recovery(groups, next, catalogInDoubt, indexes, findings, unlisted);
    }

    public Recovery finding(String finding) {
        if (findings.contains(finding)) {
            return this;
        }
        return findings.size() < MAX_FINDINGS
                ? new Recovery(
                        groups,
                        stage,
                        catalogInDoubt,
                        indexes,
                        Stream.concat(findings.stream(), Stream.of(finding)).toList(),
                        unlisted)
                : new Recovery(groups, stage, catalogInDoubt, indexes, findings, unlisted + 1);
    }

    /** The recovered groups that are shards. */
    public List<String> shards() {
        return groups.stream()
                .map(Group::name)
                .filter(name -> !name.equals(ReplicaGroup.CATALOG))
                .distinct()
                .toList();
    }
}
