package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.StoredAs;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.placement.Slice;

/**
 * A change of definitions that is under way. It outlives any process, and whoever leads the catalog drives it on.
 *
 * @param id chosen by the router, so that asking again finds the same job
 * @param locks the namespaces, or whole databases, that no other job may touch meanwhile
 */
public record Job(UUID id, List<String> locks, Work work) {

    /** What is left to do. Doing a step again from the same record is harmless. */
    public sealed interface Work {
        <T extends @Nullable Object> T accept(Work.Visitor<T> visitor);

        interface Visitor<T extends @Nullable Object> {
            T publish(Publish work);

            T buildIndexes(BuildIndexes work);

            T copy(Copy work);

            T settle(Settle work);

            T commitDrafts(CommitDrafts work);

            T startShard(StartShard work);
        }
    }

    /**
     * Tells the owning shards, in this order, and then ends with the outcome. Every job's last step.
     *
     * @param news goes into the change log first, and so before any write under the new definitions
     */
    public record Publish(List<Assignment> assignments, Outcome outcome, List<Announcement> news) implements Work {
        public Publish(List<Assignment> assignments, Outcome outcome) {
            this(assignments, outcome, List.of());
        }

        /** The names that lose their collection or view. */
        public List<Namespace> vacated() {
            return assignments.stream()
                    .filter(step -> !step.announcements.isEmpty()
                            || (step.phase == Phase.DROPPED
                                    && !step.collection.kind().isStored()))
                    .map(step -> step.collection.namespace())
                    .toList();
        }

        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.publish(this);
        }
    }

    /** The announcements go into the change log once every owning shard has taken the phase. */
    public record Assignment(CollectionDefinition collection, Phase phase, List<Announcement> announcements) {
        public Assignment(CollectionDefinition collection, Phase phase) {
            this(collection, phase, List.of());
        }
    }

    /**
     * Fills the indexes of the collection that are not ready.
     *
     * @param announced whether every shard maintains them already
     * @param trial only finds out whether the build would succeed
     */
    public record BuildIndexes(
            CollectionDefinition collection,
            boolean blocking,
            boolean trial,
            boolean announced,
            List<Progress> unfinished,
            Outcome outcome)
            implements Work {
        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.buildIndexes(this);
        }
    }

    /** A shard's scan goes on from this key, or from the start. */
    public record Progress(String shard, byte @Nullable [] position) {}

    /** Copies data while it serves, and then has the copy take over. */
    public record Copy(Subject subject, Stage stage, Times times, List<Progress> unscanned, CopyProgress headway)
            implements Work {
        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.copy(this);
        }
    }

    /** What is copied, and where to. */
    public sealed interface Subject {
        <T extends @Nullable Object> T accept(Subject.Visitor<T> visitor);

        interface Visitor<T extends @Nullable Object> {
            T replacement(Replacement subject);

            T indexing(Indexing subject);

            T move(Move subject);
        }
    }

    /** A collection goes into another placement. */
    public record Replacement(CollectionDefinition source, CollectionDefinition target) implements Subject {
        @Override
        public <T extends @Nullable Object> T accept(Subject.Visitor<T> visitor) {
            return visitor.replacement(this);
        }
    }

    /** A global index is filled from its source. It takes the place of an earlier one that fell too far behind. */
    public record Indexing(
            CollectionDefinition source,
            CollectionDefinition index,
            @Nullable CollectionDefinition earlier) implements Subject {
        @Override
        public <T extends @Nullable Object> T accept(Subject.Visitor<T> visitor) {
            return visitor.indexing(this);
        }
    }

    /** Some buckets of all collections, or a range of one, go to another shard. */
    public record Move(@StoredAs("buckets") Slice slice, String donor, String recipient) implements Subject {
        @Override
        public <T extends @Nullable Object> T accept(Subject.Visitor<T> visitor) {
            return visitor.move(this);
        }
    }

    /**
     * How far a copy is.
     *
     * @param total the documents that there were at the start
     * @param rounds of following the changes
     */
    public record CopyProgress(long startedMillis, long total, long scanned, int rounds) {}

    /** Ends a move, done or undone: whichever shard owns the slice now serves it, and the other deletes its data. */
    public record Settle(Move move, Outcome outcome) implements Work {
        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.settle(this);
        }
    }

    /** Puts drafts of one database in the place of whatever has their new names. */
    public record CommitDrafts(List<Renaming> renamings) implements Work {
        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.commitDrafts(this);
        }
    }

    public record Renaming(Namespace draft, Namespace to) {}

    /** Starts the replicas of a shard that has just been added. */
    public record StartShard(String shard, Outcome outcome) implements Work {
        @Override
        public <T extends @Nullable Object> T accept(Work.Visitor<T> visitor) {
            return visitor.startShard(this);
        }
    }

    public enum Stage {
        PREPARE,
        SCAN,
        FOLLOW,
        FENCE,
        DRAIN,
        FLIP
    }

    /**
     * The target holds the documents as of {@code copied}, or will once the scan ends. The changes up to {@code copying}
     * come next. That bound is recorded first, so a repeated step repeats exactly the same changes. All donors share
     * these times, so the copy always holds a state that the whole collection was in.
     */
    public record Times(long copied, long copying, long retriesCopied) {}
}
