package org.ostraca.cluster.catalog;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;

/** The applied state of the catalog. It is small, so it lives in memory; its log and checkpoints make it durable. */
public final class Catalog {
    /** Enough for any router that asks again after a failover to learn how its job ended. */
    private static final int KEPT_OUTCOMES = 1_024;

    private static final int KEPT_VACATED_NAMES = 4_096;

    private final NavigableMap<String, CollectionDefinition> collections = new TreeMap<>();
    private final Map<UUID, Job> jobs = new LinkedHashMap<>();
    private final Map<UUID, Outcome> outcomes = new LinkedHashMap<>();
    private final Map<Namespace, GlobalIndex.Progress> globalIndexes = new HashMap<>();
    private final Map<Namespace, Provisional> provisionals = new HashMap<>();

    /** Oldest first. */
    private final Map<Namespace, Long> vacated = new LinkedHashMap<>();

    private @Nullable Topology topology;
    private Access access = Access.NONE;
    private Recovery recovery = Recovery.NONE;

    /** Null until the cluster has formed. */
    public synchronized @Nullable Topology topologyIfFormed() {
        return topology;
    }

    public synchronized Topology topology() {
        if (topology == null) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("The cluster is still forming");
        }
        return topology;
    }

    public synchronized @Nullable CollectionDefinition collection(Namespace namespace) {
        return collections.get(namespace.toString());
    }

    /** The collections of one database, or of all, by name. */
    public synchronized List<CollectionDefinition> collections(@Nullable String database) {
        // '/' follows '.', and is in no database's name.
        return List.copyOf(
                (database == null ? collections : collections.subMap(database + ".", database + "/")).values());
    }

    /** The same, without the provisional ones. */
    public synchronized List<CollectionDefinition> listed(@Nullable String database) {
        return collections(database).stream()
                .filter(collection -> !provisionals.containsKey(collection.namespace()))
                .toList();
    }

    /** The collection of this name, unless there is none or it is provisional. The name need not be a valid one. */
    public synchronized List<CollectionDefinition> listed(String database, String name) {
        return Stream.ofNullable(collections.get(database + "." + name))
                .filter(collection -> !provisionals.containsKey(collection.namespace()))
                .toList();
    }

    /** What {@link #listed} gives first for each database. */
    public synchronized List<CollectionDefinition> firstOfEachDatabase() {
        List<CollectionDefinition> firsts = new ArrayList<>();
        Map.Entry<String, CollectionDefinition> next = collections.firstEntry();
        while (next != null) {
            Namespace name = next.getValue().namespace();
            if (provisionals.containsKey(name)) {
                next = collections.higherEntry(next.getKey());
            } else {
                firsts.add(next.getValue());
                next = collections.ceilingEntry(name.database() + "/");
            }
        }
        return firsts;
    }

    public synchronized @Nullable Provisional provisional(Namespace namespace) {
        return provisionals.get(namespace);
    }

    public synchronized List<Provisional> provisionals() {
        return List.copyOf(provisionals.values());
    }

    /** A snapshot from before this time may have had another collection under the name. */
    public synchronized long vacatedAt(Namespace namespace) {
        if (jobs.values().stream()
                .anyMatch(job -> job.work() instanceof Job.Publish publish
                        && publish.vacated().contains(namespace))) {
            return Timestamps.LAST;
        }
        long forgotten = vacated.size() < KEPT_VACATED_NAMES
                ? 0
                : vacated.values().iterator().next();
        return vacated.getOrDefault(namespace, forgotten);
    }

    public synchronized List<GlobalIndex.Progress> globalIndexes() {
        return List.copyOf(globalIndexes.values());
    }

    public synchronized Access access() {
        return access;
    }

    public synchronized Recovery recovery() {
        return recovery;
    }

    public synchronized List<Job> jobs() {
        return List.copyOf(jobs.values());
    }

    public synchronized @Nullable Outcome outcome(UUID job) {
        return outcomes.get(job);
    }

    public synchronized void apply(CatalogChange.Batch batch) {
        batch.changes().forEach(change -> change.applyTo(this));
    }

    void setTopology(CatalogChange.SetTopology set) {
        topology = set.topology();
    }

    void putCollection(CatalogChange.PutCollection put) {
        Namespace name = put.collection().namespace();
        collections.put(name.toString(), put.collection());
        if (name.isDraft()) {
            provisionals.put(name, new Provisional(name, null, null));
        }
    }

    void removeCollection(CatalogChange.RemoveCollection remove) {
        collections.remove(remove.namespace().toString());
        globalIndexes.remove(remove.namespace());
        provisionals.remove(remove.namespace());
    }

    void putProvisional(CatalogChange.PutProvisional put) {
        provisionals.put(put.mark().namespace(), put.mark());
    }

    void confirmCollection(CatalogChange.ConfirmCollection confirm) {
        provisionals.remove(confirm.namespace());
    }

    void vacate(CatalogChange.Vacate vacate) {
        vacated.remove(vacate.namespace());
        vacated.put(vacate.namespace(), vacate.time());
        if (vacated.size() > KEPT_VACATED_NAMES) {
            vacated.remove(vacated.keySet().iterator().next());
        }
    }

    void putIndexProgress(CatalogChange.PutIndexProgress put) {
        CollectionDefinition index = collection(put.progress().index());
        if (index != null && index.id() == put.progress().id()) {
            globalIndexes.put(index.namespace(), put.progress());
        }
    }

    void changeAccess(CatalogChange.ChangeAccess changed) {
        access = access.after(changed.version(), changed.change());
    }

    void noteRecovered(CatalogChange.NoteRecovered note) {
        recovery = recovery.with(note.group());
    }

    void putRecovery(CatalogChange.PutRecovery put) {
        List<Recovery.Group> noted = recovery.groups();
        recovery = put.recovery();
        for (Recovery.Group group : noted) {
            if (!put.recovery().groups().contains(group)) {
                recovery = recovery.at(Recovery.Stage.NOTICED).with(group);
            }
        }
    }

    void putJob(CatalogChange.PutJob put) {
        jobs.put(put.job().id(), put.job());
    }

    void finishJob(CatalogChange.FinishJob finish) {
        jobs.remove(finish.id());
        outcomes.put(finish.id(), finish.outcome());
        if (outcomes.size() > KEPT_OUTCOMES) {
            outcomes.remove(outcomes.keySet().iterator().next());
        }
    }

    /** The changes that make an empty catalog equal to this one. */
    public synchronized CatalogChange.Batch contents() {
        List<CatalogChange> changes = new ArrayList<>();
        if (topology != null) {
            changes.add(new CatalogChange.SetTopology(topology));
        }
        collections.values().forEach(collection -> changes.add(new CatalogChange.PutCollection(collection)));
        provisionals.values().forEach(mark -> changes.add(new CatalogChange.PutProvisional(mark)));
        vacated.forEach((namespace, time) -> changes.add(new CatalogChange.Vacate(namespace, time)));
        globalIndexes.values().forEach(progress -> changes.add(new CatalogChange.PutIndexProgress(progress)));
        changes.add(new CatalogChange.ChangeAccess(
                access.version(), new Access.Change(List.of(), List.of(), access.users(), access.roles())));
        changes.add(new CatalogChange.PutRecovery(recovery));
        jobs.values().forEach(job -> changes.add(new CatalogChange.PutJob(job)));
        outcomes.forEach((id, outcome) -> changes.add(new CatalogChange.FinishJob(id, outcome)));
        return new CatalogChange.Batch(changes);
    }
}
