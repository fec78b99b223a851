package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;

/** One node's replica of the catalog. It answers routers while it leads. */
public final class CatalogReplica extends CatalogState implements AutoCloseable {
    private final ClusterPlan plan;
    private final ProcessContext process;
    private volatile @Nullable Coordinator coordinator;

    public CatalogReplica(ClusterPlan plan, ProcessContext process) {
        this.plan = plan;
        this.process = process;
    }

    /** The checkpoint file holds this record, followed by the CRC-32C of its bytes. */
    public record Checkpoint(Position position, CatalogChange.Batch contents) {}

    public boolean isLeading() {
        return coordinator != null;
    }

    public CompletableFuture<? extends Record> handle(CatalogRequest<?> request) {
        Coordinator leader = coordinator;
        if (leader == null) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("This node does not lead the catalog");
        }
        if (request instanceof CatalogRequest.RunJob job) {
            return leader.run(job.id(), job.ddl());
        }
        if (request instanceof CatalogRequest.InspectGlobalIndex inspect) {
            return leader.confirmLease().thenApply(confirmed -> leader.globalIndexes.inspect(inspect.index()));
        }
        if (request instanceof CatalogRequest.ReadAccess read) {
            return leader.confirmLease()
                    .thenApply(confirmed -> catalog().access())
                    .thenApply(access ->
                            new CatalogRequest.AccessUpdate(access.version() == read.knownVersion() ? null : access));
        }
        if (request instanceof CatalogRequest.ListNodes) {
            return leader.confirmLease().thenCompose(confirmed -> leader.nodes());
        }
        if (request instanceof CatalogRequest.AbortCopy abort) {
            return leader.confirmLease().thenCompose(confirmed -> leader.abortCopy(abort.namespace()));
        }
        if (request instanceof CatalogRequest.KeepDraft draft) {
            return completedFuture(leader.provisionals.keepDraft(draft.namespace()));
        }
        if (request instanceof CatalogRequest.ListJobs) {
            return leader.confirmLease().thenApply(confirmed -> leader.jobs());
        }
        if (request instanceof CatalogRequest.ListCollections list) {
            return leader.confirmLease()
                    .thenCompose(confirmed -> leader.provisionals.awaitCommits(
                            name -> name.database().equals(list.database())))
                    .thenApply(settled -> new CatalogRequest.Listing(
                            catalog().topology(), catalog().listed(list.database()), 0, false));
        }
        CatalogRequest.Lookup lookup = (CatalogRequest.Lookup) request;
        return leader.confirmLease()
                .thenCompose(confirmed -> leader.provisionals.awaitCommits(name -> name.equals(lookup.namespace())))
                .thenApply(settled -> lookUp(lookup));
    }

    private synchronized CatalogRequest.Listing lookUp(CatalogRequest.Lookup request) {
        Namespace namespace = request.namespace();
        if (namespace == null) {
            return new CatalogRequest.Listing(catalog().topology(), List.of(), 0, false);
        }
        Provisional mark = catalog().provisional(namespace);
        CollectionDefinition found = mark == null || mark.isVisibleTo(request.transaction())
                ? catalog().collection(namespace)
                : null;
        return new CatalogRequest.Listing(
                catalog().topology(),
                found == null ? List.of() : List.of(found),
                catalog().vacatedAt(namespace),
                mark != null && mark.transaction() != null);
    }

    @Override
    public void leadershipGained(Leadership leadership) {
        process.clock().observe(leadership.floor());
        coordinator = Coordinator.start(new CatalogLeader(leadership, catalog(), process), plan);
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
