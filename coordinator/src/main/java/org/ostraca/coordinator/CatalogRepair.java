package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.JobRequest;

/** Works out the catalog's collections after a recovery, from what it has and what the shards have. It reads nothing else. */
final class CatalogRepair {
    private static final Comparator<CollectionDefinition> OLDER_FIRST = Comparator.comparing(
                    CollectionDefinition::id, Timestamps.ORDER)
            .thenComparing(CollectionDefinition::version, Timestamps.ORDER);

    private final Topology topology;
    private final Map<String, JobRequest.Inventory> inventories;
    private final LongSupplier clock;
    private final boolean inDoubt;
    private final List<String> recovered;
    /** By lineage. */
    private final Map<Long, List<Part>> parts = new TreeMap<>();

    private final Map<String, Set<Long>> gone = new HashMap<>();
    private final List<Recovery.Index> lacking = new ArrayList<>();
    private Recovery recovery;

    private record Part(String shard, JobRequest.Kept kept) {
        CollectionDefinition definition() {
            return kept.definition();
        }

        boolean is(CollectionDefinition collection) {
            return definition().id() == collection.id();
        }

        boolean serves() {
            return kept.phase().servesReads();
        }
    }

    /** The topology has the buckets as the shards claim them. */
    CatalogRepair(
            Topology topology, Map<String, JobRequest.Inventory> inventories, Recovery recovery, LongSupplier clock) {
        this.topology = topology;
        this.inventories = inventories;
        this.recovery = recovery;
        this.clock = clock;
        inDoubt = recovery.catalogInDoubt();
        recovered = recovery.shards();
        inventories.forEach((shard, inventory) -> {
            gone.put(shard, new HashSet<>(inventory.gone()));
            inventory.collections().forEach(kept -> parts.computeIfAbsent(
                            kept.definition().lineage(), first -> new ArrayList<>())
                    .add(new Part(shard, kept)));
        });
    }

    /** Also ends the jobs, and takes the recovery to its next stage. To be called once. */
    List<CatalogChange> changes(List<CollectionDefinition> recorded, List<Job> unfinished) {
        Map<String, CollectionDefinition> byName = choose(recorded, unfinished);
        List<CatalogChange> changes = new ArrayList<>();
        for (CollectionDefinition before : recorded) {
            CollectionDefinition after = byName.get(before.namespace().toString());
            if (after == null || after.lineage() != before.lineage()) {
                changes.add(new CatalogChange.RemoveCollection(before.namespace()));
                changes.add(new CatalogChange.Vacate(before.namespace(), clock.getAsLong()));
            }
        }
        Map<Long, CollectionDefinition> byId = recorded.stream()
                .collect(Collectors.toMap(CollectionDefinition::id, Function.identity(), (first, second) -> first));
        for (CollectionDefinition chosen : byName.values()) {
            CollectionDefinition before = byId.get(chosen.id());
            CollectionDefinition after = withWholeIndexes(withClaimedRanges(chosen, before));
            noteMissingParts(after);
            if (!after.equals(before)) {
                changes.add(new CatalogChange.PutCollection(after));
            }
        }
        unfinished.forEach(job -> changes.add(new CatalogChange.FinishJob(job.id(), outcomeOf(job, byName))));
        changes.add(new CatalogChange.PutRecovery(recovery.aligning(lacking)));
        return changes;
    }

    /** Of two with one name, the later has replaced the other. */
    private Map<String, CollectionDefinition> choose(List<CollectionDefinition> recorded, List<Job> unfinished) {
        List<CollectionDefinition> chosen = new ArrayList<>();
        Set<Long> lineages = new TreeSet<>(inDoubt ? parts.keySet() : Set.of());
        for (CollectionDefinition collection : recorded) {
            lineages.remove(collection.lineage());
            choose(collection.lineage(), collection).ifPresent(chosen::add);
        }
        assignments(unfinished)
                .filter(step -> step.phase() == Phase.DROPPED)
                .forEach(step -> lineages.remove(step.collection().lineage()));
        lineages.forEach(lineage -> choose(lineage, null).ifPresent(chosen::add));
        Map<String, CollectionDefinition> byName = new TreeMap<>();
        chosen.forEach(collection -> byName.merge(
                collection.namespace().toString(),
                collection,
                (one, other) -> Timestamps.isAfter(other.version(), one.version()) ? other : one));
        return byName;
    }

    private static Stream<Job.Assignment> assignments(List<Job> jobs) {
        return jobs.stream()
                .flatMap(job ->
                        job.work() instanceof Job.Publish publish ? publish.assignments().stream() : Stream.of());
    }

    /** The copy of a collection that holds its data, unless it has been dropped. */
    private Optional<CollectionDefinition> choose(long lineage, @Nullable CollectionDefinition recorded) {
        Optional<CollectionDefinition> served =
                partsOf(lineage).filter(Part::serves).map(Part::definition).max(OLDER_FIRST);
        if (recorded != null
                && served.isPresent()
                && Timestamps.isBefore(served.get().id(), recorded.id())
                && !recovered.isEmpty()
                && isServedByAll(served.get())) {
            recovery = recovery.finding(recorded.namespace()
                    + " is placed as before its last reshard or move, of which the shards have no trace");
            return served;
        }
        Optional<CollectionDefinition> latest = Stream.concat(
                        Stream.ofNullable(recorded), inDoubt ? served.stream() : Stream.of())
                .max(OLDER_FIRST);
        if (!inDoubt || latest.isEmpty() || !hasEnded(latest.get())) {
            return latest;
        }
        // No shard lets go of a collection for its copy until that is whole.
        return partsOf(lineage)
                .filter(part -> part.kept.phase() == Phase.INCOMING)
                .map(Part::definition)
                .filter(copy -> Timestamps.isAfter(copy.id(), latest.get().id()))
                .max(OLDER_FIRST);
    }

    private Stream<Part> partsOf(long lineage) {
        return parts.getOrDefault(lineage, List.of()).stream();
    }

    private Stream<Part> partsOf(CollectionDefinition collection) {
        return partsOf(collection.lineage()).filter(part -> part.is(collection));
    }

    private boolean isServedByAll(CollectionDefinition collection) {
        return partsOf(collection)
                .filter(Part::serves)
                .map(Part::shard)
                .toList()
                .containsAll(topology.holders(collection));
    }

    /** A shard also lets go of a collection with its buckets, so only one whose buckets stay as they are can tell. */
    private boolean hasEnded(CollectionDefinition collection) {
        return topology.holders(collection).stream()
                .filter(shard -> inventories.containsKey(shard)
                        && requireNonNull(inventories.get(shard))
                                .buckets()
                                .equals(topology.buckets().rangesOf(shard)))
                .anyMatch(shard -> gone.getOrDefault(shard, Set.of()).contains(collection.id())
                        || partsOf(collection)
                                .anyMatch(part -> part.shard.equals(shard) && part.kept.phase() == Phase.RETIRED));
    }

    private CollectionDefinition withClaimedRanges(
            CollectionDefinition chosen, @Nullable CollectionDefinition recorded) {
        if (!(chosen.placement() instanceof ShardKey key) || !key.isRanged()) {
            return recorded == null ? chosen : chosen.withRanges(recorded.ranges());
        }
        long now = clock.getAsLong();
        RangeMap known =
                recorded == null ? RangeMap.whole(key, topology.buckets().owner(0), now) : recorded.ranges();
        return chosen.withRanges(new Claims(inventories)
                .ranges(
                        chosen.id(),
                        key,
                        recorded == null || recorded.placement().equals(key) ? known : known.extendedTo(key),
                        now));
    }

    /** Leaves out the indexes of builds that were cut short, and those that a recovered shard may not have filled. */
    private CollectionDefinition withWholeIndexes(CollectionDefinition collection) {
        List<IndexDefinition> whole = new ArrayList<>();
        for (IndexDefinition index :
                collection.indexes().stream().filter(IndexDefinition::ready).toList()) {
            if (partsOf(collection).allMatch(part -> !recovered.contains(part.shard) || hasFilled(part, index))) {
                whole.add(index);
            } else {
                // A stored specification names no collation if it has the simple one.
                boolean differs = !index.spec().containsKey("collation")
                        && !collection.collation().isSimple();
                lacking.add(new Recovery.Index(
                        collection.namespace(),
                        Doc.doc()
                                .addAll(index.spec())
                                .add(
                                        "collation",
                                        differs
                                                ? Doc.doc()
                                                        .add("locale", "simple")
                                                        .build()
                                                : null)
                                .build()));
            }
        }
        return whole.size() == collection.indexes().size()
                ? collection
                : collection.withIndexes(clock.getAsLong(), whole);
    }

    /** A job that had been waiting for the shard may have told it since that an index is ready. */
    private boolean hasFilled(Part part, IndexDefinition index) {
        long keptUpTo = requireNonNull(inventories.get(part.shard)).keptUpTo();
        return part.definition().readyIndexIds().contains(index.id())
                && (keptUpTo == 0 || !Timestamps.isAfter(part.kept.indexesFrom(), keptUpTo));
    }

    private void noteMissingParts(CollectionDefinition collection) {
        for (String shard : recovered) {
            if (topology.holders(collection).contains(shard)
                    && partsOf(collection).noneMatch(part -> part.shard.equals(shard) && part.serves())) {
                recovery = recovery.finding(shard + " may lack any of its documents of " + collection.namespace()
                        + ", which was made or moved there in the lost time");
            }
        }
    }

    private static Outcome outcomeOf(Job job, Map<String, CollectionDefinition> byName) {
        boolean tookEffect = assignments(List.of(job))
                .filter(step -> step.phase() == Phase.OPEN)
                .map(Job.Assignment::collection)
                .allMatch(collection -> Optional.ofNullable(
                                byName.get(collection.namespace().toString()))
                        .filter(chosen -> chosen.id() == collection.id())
                        .isPresent());
        return job.work() instanceof Job.Publish publish && tookEffect
                ? publish.outcome()
                : Outcome.of(Recoverer.interruption());
    }
}
