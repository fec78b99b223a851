package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.ShardKey;

/** A change of definitions that a client asked for. */
public sealed interface Ddl {
    /** The lock that stands for every collection. */
    String ALL_COLLECTIONS = "*";

    /** The lock of a move of a range, since a shard takes part in one move at a time. */
    String MOVES = "$cluster.moves";

    <T extends @Nullable Object> T accept(DdlVisitor<T> visitor);

    /** Whether it reads no documents, and so can pass a move that has only its cleanup left. */
    default boolean isLight() {
        return false;
    }

    /** The collection that it changes. */
    Namespace namespace();

    /** The namespaces, or whole databases, that it must have to itself. */
    default List<String> locks() {
        return List.of(namespace().toString());
    }

    /** An implicit creation, by a write, accepts an existing collection whatever its options. */
    record Create(Namespace namespace, BsonDocument options, boolean implicit) implements Ddl {
        @Override
        public List<String> locks() {
            return locksFor(namespace, options);
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.create(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    /** Makes an empty, {@link Provisional} collection with the options, indexes and shard key of the model, or without one with these options. */
    record CreateDraft(Namespace namespace, Namespace model, BsonDocument options) implements Ddl {
        @Override
        public List<String> locks() {
            return List.of(namespace.toString(), model.toString());
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.createDraft(this);
        }
    }

    /**
     * Changes options as {@code collMod} does.
     *
     * @param options their new values; null removes one
     * @param index names an index by {@code name} or {@code keyPattern}, and gives new values for its options
     */
    record Modify(
            Namespace namespace,
            BsonDocument options,
            @Nullable BsonDocument index,
            boolean dryRun) implements Ddl {
        @Override
        public List<String> locks() {
            return locksFor(namespace, options);
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.modify(this);
        }
    }

    /** The views of a database change one at a time, so that two changes cannot make a cycle between them. */
    private static List<String> locksFor(Namespace namespace, BsonDocument options) {
        return options.containsKey("viewOn") || options.containsKey("pipeline")
                ? List.of(namespace.toString(), namespace.database() + "." + Namespace.VIEWS)
                : List.of(namespace.toString());
    }

    /** A transaction's {@link Create} or {@link CreateIndexes}. {@code written} says that it has written to the collection. */
    record InTransaction(TransactionId transaction, Ddl creation, boolean written) implements Ddl {
        /** The reply has this field if the collection is {@link Provisional}. */
        public static final String PROVISIONAL = "provisional";

        @Override
        public Namespace namespace() {
            return creation.namespace();
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.inTransaction(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    /** Ties a transaction's collections to its decision shard's word. Without such a shard, this is the commit. */
    record BeginCommit(
            TransactionId transaction,
            List<Namespace> created,
            @Nullable String decisionShard) implements Ddl {
        @Override
        public Namespace namespace() {
            return created.get(0);
        }

        @Override
        public List<String> locks() {
            return created.stream().map(Namespace::toString).toList();
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.beginCommit(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    /** Confirms the collection if this transaction made it and has committed. If it made it and has not, it never will. */
    record Settle(Namespace namespace, @Nullable TransactionId transaction) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.settle(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    record Drop(Namespace namespace) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.drop(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    record DropDatabase(String database) implements Ddl {
        @Override
        public Namespace namespace() {
            return new Namespace(database, "");
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.dropDatabase(this);
        }

        @Override
        public boolean isLight() {
            return true;
        }
    }

    /** A draft replaces only a collection with the same options, indexes and shard key. */
    record Rename(Namespace namespace, Namespace to, boolean dropTarget, boolean draft) implements Ddl {
        @Override
        public List<String> locks() {
            return List.of(namespace.toString(), to.toString());
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.rename(this);
        }
    }

    /** Renames some drafts of one database, all or none. */
    record CommitDrafts(List<Job.Renaming> renamings, boolean dropTargets) implements Ddl {
        @Override
        public Namespace namespace() {
            return new Namespace(renamings.get(0).to().database(), Namespace.VIEWS);
        }

        @Override
        public List<String> locks() {
            return Stream.concat(
                            Stream.of(namespace()),
                            renamings.stream().flatMap(each -> Stream.of(each.draft(), each.to())))
                    .map(Namespace::toString)
                    .toList();
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.commitDrafts(this);
        }
    }

    record CreateIndexes(Namespace namespace, List<BsonDocument> specs, boolean blocking) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.createIndexes(this);
        }
    }

    /** The selector is a name, an array of names, a key pattern or "*". It chooses either among the search indexes or among the others. */
    record DropIndexes(Namespace namespace, BsonValue selector, boolean search) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.dropIndexes(this);
        }
    }

    /** The options are those to create it with. A time series that exists must have the same. */
    record Shard(Namespace namespace, ShardKey key, boolean unique, BsonDocument options) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.shard(this);
        }
    }

    /** Puts a whole collection on one shard: the named one, or the least loaded. It must be sharded, or must not. */
    record Gather(Namespace namespace, @Nullable String shard, boolean sharded) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.gather(this);
        }
    }

    /** Changes those of a collection's {@link Quota} options that are given. */
    record SetQuota(Namespace namespace, BsonDocument options) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.setQuota(this);
        }
    }

    /** With {@code rebuild}, it fills an index that exists anew. */
    record CreateGlobalIndex(Namespace namespace, GlobalIndex index, ShardKey key, boolean rebuild) implements Ddl {
        @Override
        public List<String> locks() {
            return List.of(namespace.toString(), index.source().toString());
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.createGlobalIndex(this);
        }
    }

    /** Defines a trigger of the collection, or a procedure in {@link Namespace#PROCEDURES}. Without a routine, it drops one. */
    record ChangeRoutine(
            Namespace namespace, String name, @Nullable Routine routine, boolean replace) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.changeRoutine(this);
        }
    }

    /** A change to the cluster itself. These take turns among themselves. */
    sealed interface OfCluster extends Ddl {
        Namespace LOCK = new Namespace("$cluster", "topology");

        @Override
        default Namespace namespace() {
            return LOCK;
        }
    }

    /** Fails with WriteConflict unless the users and roles are still at this version. */
    record ChangeAccess(long version, Access.Change change) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.changeAccess(this);
        }
    }

    record AddShard() implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.addShard(this);
        }
    }

    /** Starts to drain a shard, or reports how far that is. */
    record RemoveShard(String shard) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.removeShard(this);
        }
    }

    /** Starts to move all replicas off the node with this name or id, reports how far that is, or cancels it. */
    record DrainNode(String node, boolean cancel) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.drainNode(this);
        }
    }

    record SetParameter(Setting setting, BsonValue value) implements OfCluster {
        public SetParameter(Setting setting, long value) {
            this(setting, new BsonInt64(value));
        }

        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.setParameter(this);
        }
    }

    /** Changes query settings or index filters. */
    record Steer(List<String> removed, BsonDocument added) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.steer(this);
        }
    }

    /** The pinned ranges under a new key. */
    record Zones(List<RangeChange.Pin> pins) {}

    /** With {@code keepGlobalId}, the new key takes {@code globalId} from the old. */
    record Reshard(
            Namespace namespace,
            ShardKey key,
            boolean unique,
            boolean keepGlobalId,
            boolean force,
            @Nullable Zones zones)
            implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.reshard(this);
        }
    }

    /** Adds fields at the end of the shard key. */
    record Refine(Namespace namespace, BsonDocument pattern) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.refine(this);
        }
    }

    record ChangeRanges(Namespace namespace, RangeChange change) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.changeRanges(this);
        }

        @Override
        public List<String> locks() {
            return change instanceof RangeChange.MoveChunk || change instanceof RangeChange.MoveRange
                    ? List.of(namespace.toString(), MOVES)
                    : List.of(namespace.toString());
        }
    }

    /** Puts a shard into a zone, or takes it out. */
    record SetShardZone(String shard, String zone, boolean member) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.setShardZone(this);
        }
    }

    /** Lets a shard take ranges before the balancer has given it any buckets. */
    record GiveFirstBucket(String shard) implements OfCluster {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.giveFirstBucket(this);
        }

        @Override
        public List<String> locks() {
            return List.of(ALL_COLLECTIONS);
        }
    }

    record ConvertToCapped(Namespace namespace, long maxBytes) implements Ddl {
        @Override
        public <T extends @Nullable Object> T accept(DdlVisitor<T> visitor) {
            return visitor.convertToCapped(this);
        }
    }
}
