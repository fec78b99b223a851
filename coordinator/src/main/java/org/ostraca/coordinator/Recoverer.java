package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Catalog;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the cluster right after groups were recovered from a minority, in the stages of a {@link Recovery}. Each can be repeated. */
final class Recoverer extends Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Recoverer.class);

    private final CatalogLeader catalogLeader;
    private final Catalog catalog;
    private final Coordinator coordinator;
    private final NamespaceLocks locks;
    private final UUID turn;
    /** Its place in the line for every lock, which it keeps through failures. */
    private volatile @Nullable CompletableFuture<Void> locking;

    Recoverer(CatalogLeader catalogLeader, Coordinator coordinator, NamespaceLocks locks) {
        super("recoverer", catalogLeader.process);
        this.catalogLeader = catalogLeader;
        catalog = catalogLeader.catalog;
        this.coordinator = coordinator;
        this.locks = locks;
        turn = catalogLeader.env.newUuid();
    }

    /** Whether the job can go on though the catalog is in doubt. The others may have long ended on the shards. */
    static boolean outlasts(Job job) {
        return job.work() instanceof Job.StartShard || job.locks().equals(List.of(NamespaceLocks.CLUSTER));
    }

    static OstracaException interruption() {
        return ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(
                "A recovery has cut this short: run it again once recoveryStatus says done");
    }

    /** To be called before any client's job can begin. */
    void begin() {
        if (catalogLeader.isInDoubt() || catalog.recovery().stage() == Recovery.Stage.ALIGNING) {
            locking = locks.acquire(turn, List.of(NamespaceLocks.ALL));
        }
        start();
    }

    @Override
    @Nullable
    String reconcile(List<Member> members) {
        if (catalogLeader.isUnnoticed()) {
            return "the catalog has yet to note its own recovery";
        }
        if (catalog.recovery().stage() == Recovery.Stage.NOTICED) {
            // No other job should wait behind it for a shard that is down.
            inventories();
            lock();
            repairCatalog(catalog.recovery());
        }
        if (catalog.recovery().stage() == Recovery.Stage.ALIGNING) {
            lock();
            align(catalog.recovery());
        }
        Recovery recovery = catalog.recovery();
        if (recovery.stage() == Recovery.Stage.REBUILDING) {
            locks.release(turn);
            locking = null;
            rebuild(recovery);
        }
        return null;
    }

    private void lock() {
        CompletableFuture<Void> granted = locking == null ? locks.acquire(turn, List.of(NamespaceLocks.ALL)) : locking;
        locking = granted;
        catalogLeader.env.await(granted);
    }

    private Map<String, JobRequest.Inventory> inventories() {
        return catalogLeader.askEach(catalog.topology().shardNames(), shard -> new JobRequest.TakeInventory());
    }

    private void repairCatalog(Recovery recovery) {
        ClusterView cluster = catalogLeader.env.await(catalogLeader.surveyor.survey());
        if (recovery.catalogInDoubt() && !new GroupFinder(catalogLeader, cluster).hasFoundAll()) {
            throw ErrorCode.SHARD_NOT_FOUND.error("The replicas of some shards have yet to be found");
        }
        Map<String, JobRequest.Inventory> inventories = inventories();
        Claims claims = new Claims(inventories);
        boolean strangers = cluster.reports().stream()
                .flatMap(report -> report.replicas().stream())
                .anyMatch(held -> !held.group().equals(ReplicaGroup.CATALOG)
                        && !inventories.containsKey(held.group())
                        && !cluster.topology().reshaping().isRetired(held.group()));
        if (recovery.catalogInDoubt()
                && !claims.coverAllBuckets()
                && (strangers || recovery.shards().isEmpty())) {
            throw ErrorCode.SHARD_NOT_FOUND.error(
                    "Some buckets are on a shard that the catalog does not know, and that has no leader yet");
        }
        List<Job> unfinished =
                catalog.jobs().stream().filter(job -> !outlasts(job)).toList();
        BucketMap buckets = claims.buckets(catalog.topology().buckets());
        CatalogRepair repair = new CatalogRepair(
                catalog.topology().withBuckets(buckets), inventories, recovery, catalogLeader::nextNumber);
        List<CatalogChange> changes = new ArrayList<>(repair.changes(catalog.collections(null), unfinished));
        // Their commits may be among what was lost, and an empty collection too many does less harm than a full one
        // dropped.
        catalog.provisionals().stream()
                .filter(mark -> recovery.catalogInDoubt() && mark.transaction() != null)
                .forEach(mark -> changes.add(new CatalogChange.ConfirmCollection(mark.namespace())));
        catalogLeader.changeTopology(topology -> topology.withBuckets(buckets), changes);
    }

    private void align(Recovery begun) {
        Recovery recovery = begun;
        ShardAlignment alignment = new ShardAlignment(catalogLeader);
        alignment.align(inventories());
        for (CollectionDefinition collection :
                recovery.shards().isEmpty() ? List.<CollectionDefinition>of() : catalog.collections(null)) {
            recovery = alignment.rewriteGuards(collection, recovery);
        }
        catalogLeader.commit(List.of(new CatalogChange.PutRecovery(recovery.at(Recovery.Stage.REBUILDING))));
    }

    private void rebuild(Recovery begun) {
        Recovery recovery = begun;
        for (Recovery.Index index : begun.indexes()) {
            if (catalog.collection(index.collection()) != null) {
                recovery = run(
                        new Ddl.CreateIndexes(index.collection(), List.of(index.spec()), false),
                        "The index " + index.spec().toJson() + " of " + index.collection()
                                + " is dropped, since it cannot be built again: ",
                        recovery);
            }
        }
        for (CollectionDefinition collection : catalog.collections(null)) {
            GlobalIndex index = collection.globalIndex();
            if (index != null) {
                recovery = run(
                        new Ddl.CreateGlobalIndex(
                                collection.namespace(), index, (ShardKey) collection.placement(), true),
                        "Drop the global index " + collection.namespace() + ", which cannot be built again: ",
                        recovery);
            }
        }
        Map<String, JobRequest.Inventory> inventories = inventories();
        for (Recovery.Group group : begun.groups()) {
            JobRequest.Inventory shard = inventories.get(group.name());
            if (shard != null && shard.keptUpTo() != 0) {
                recovery = new PartialTransactions(catalogLeader, group, shard.keptUpTo()).list(recovery);
            }
        }
        catalogLeader.commit(List.of(new CatalogChange.PutRecovery(recovery.at(Recovery.Stage.DONE))));
        catalogLeader.env.reached(RarePath.RECOVERY_CHECKED);
        LOG.warn(
                "The recovery of {} is done, with {} findings that recoveryStatus lists",
                begun.groups().stream().map(Recovery.Group::name).toList(),
                recovery.findings().size() + recovery.unlisted());
    }

    private Recovery run(Ddl ddl, String failure, Recovery recovery) {
        try {
            catalogLeader
                    .env
                    .await(coordinator.run(catalogLeader.env.newUuid(), ddl))
                    .orThrow();
            return recovery;
        } catch (OstracaException e) {
            if (GroupClient.isTransient(e)
                    || e.is(ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS)
                    || e.is(ErrorCode.OUT_OF_DISK_SPACE)) {
                throw e;
            }
            return recovery.finding(failure + e.getMessage());
        }
    }
}
