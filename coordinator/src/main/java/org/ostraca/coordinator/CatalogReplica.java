package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.link.Done;
import org.ostraca.replication.DistantLeadership;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;

/** One node's replica of the catalog. It answers routers while it leads. */
public final class CatalogReplica extends CatalogState implements CatalogRequest.Handler, AutoCloseable {
    private final ClusterPlan plan;
    private final ProcessContext process;
    private final boolean zoned;
    private volatile @Nullable Coordinator coordinator;

    /** A node that has a zone may be far from the others. */
    public CatalogReplica(ClusterPlan plan, ProcessContext process, boolean zoned) {
        this.zoned = zoned;
        this.plan = plan;
        this.process = process;
    }

    /** The checkpoint file holds this record, followed by the CRC-32C of its bytes. */
    public record Checkpoint(Position position, CatalogChange.Batch contents) {}

    public boolean isLeading() {
        return coordinator != null;
    }

    private Coordinator leader() {
        Coordinator leader = coordinator;
        if (leader == null) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("This node does not lead the catalog");
        }
        return leader;
    }

    /** The coordinator, once its lease shows that this catalog is the current one. */
    private CompletableFuture<Coordinator> confirmed() {
        Coordinator leader = leader();
        return leader.confirmLease().thenApply(confirmed -> leader);
    }

    @Override
    public CompletableFuture<Outcome> runJob(CatalogRequest.RunJob request) {
        return leader().run(request.id(), request.ddl());
    }

    @Override
    public CompletableFuture<CatalogRequest.GlobalIndexState> inspectGlobalIndex(
            CatalogRequest.InspectGlobalIndex request) {
        return confirmed().thenApply(leader -> leader.globalIndexes.inspect(request.index()));
    }

    @Override
    public CompletableFuture<CatalogRequest.AccessUpdate> readAccess(CatalogRequest.ReadAccess request) {
        return confirmed()
                .thenApply(leader -> catalog().access())
                .thenApply(access ->
                        new CatalogRequest.AccessUpdate(access.version() == request.knownVersion() ? null : access));
    }

    @Override
    public CompletableFuture<CatalogRequest.Nodes> listNodes(CatalogRequest.ListNodes request) {
        return confirmed().thenCompose(Coordinator::nodes);
    }

    @Override
    public CompletableFuture<CatalogRequest.RecoveryStatus> readRecovery(CatalogRequest.ReadRecovery request) {
        return confirmed()
                .thenApply(leader ->
                        new CatalogRequest.RecoveryStatus(catalog().recovery(), leader.recoverer.waitingFor()));
    }

    @Override
    public CompletableFuture<Done> abortCopy(CatalogRequest.AbortCopy request) {
        return confirmed().thenCompose(leader -> leader.abortCopy(request.namespace()));
    }

    @Override
    public CompletableFuture<Done> keepDraft(CatalogRequest.KeepDraft request) {
        return completedFuture(leader().provisionals.keepDraft(request.namespace()));
    }

    @Override
    public CompletableFuture<CatalogRequest.Dropped> findDropped(CatalogRequest.FindDropped request) {
        return confirmed().thenApply(leader -> {
            Set<Long> dropped = new TreeSet<>(request.lineages());
            catalog().collections(null).forEach(collection -> dropped.remove(collection.lineage()));
            return new CatalogRequest.Dropped(List.copyOf(dropped));
        });
    }

    @Override
    public CompletableFuture<CatalogRequest.Jobs> listJobs(CatalogRequest.ListJobs request) {
        return confirmed().thenApply(Coordinator::jobs);
    }

    @Override
    public CompletableFuture<CatalogRequest.Failures> listFailures(CatalogRequest.ListFailures request) {
        return confirmed().thenApply(coordinator -> coordinator.failures.list());
    }

    @Override
    public CompletableFuture<CatalogRequest.Listing> listCollections(CatalogRequest.ListCollections request) {
        return confirmed()
                .thenCompose(leader ->
                        leader.provisionals.awaitCommits(name -> name.database().equals(request.database())))
                .thenApply(settled -> new CatalogRequest.Listing(catalog().topology(), listed(request), 0, false));
    }

    @Override
    public CompletableFuture<CatalogRequest.Found> lookup(CatalogRequest.Lookup request) {
        return confirmed()
                .thenCompose(leader -> leader.provisionals.awaitCommits(name -> name.equals(request.namespace())))
                .thenApply(settled -> listing(request));
    }

    private List<CollectionDefinition> listed(CatalogRequest.ListCollections request) {
        if (request.onePerDatabase()) {
            return catalog().firstOfEachDatabase();
        }
        String database = request.database();
        String name = request.name();
        return database != null && name != null
                ? catalog().listed(database, name)
                : catalog().listed(database);
    }

    private synchronized CatalogRequest.Found listing(CatalogRequest.Lookup request) {
        Topology topology = catalog().topology();
        Topology news = topology.version() == request.knownTopology() ? null : topology;
        Namespace namespace = request.namespace();
        if (namespace == null) {
            return new CatalogRequest.Found(news, List.of(), 0, false);
        }
        Provisional mark = catalog().provisional(namespace);
        CollectionDefinition found = mark == null || mark.isVisibleTo(request.transaction())
                ? catalog().collection(namespace)
                : null;
        return new CatalogRequest.Found(
                news,
                found == null ? List.of() : List.of(found),
                catalog().vacatedAt(namespace),
                mark != null && mark.transaction() != null);
    }

    @Override
    public void leadershipGained(Leadership leadership) {
        process.clock().observe(leadership.floor());
        Leadership kept = zoned ? DistantLeadership.over(leadership, process.clock()) : leadership;
        coordinator = Coordinator.start(new CatalogLeader(kept, catalog(), process), plan);
    }

    @Override
    public void leadershipLost() {
        Coordinator ended = coordinator;
        coordinator = null;
        if (ended != null) {
            ended.close();
        }
    }

    @Override
    public void close() {
        leadershipLost();
    }
}
