package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.link.Done;

/** Requests to the catalog's leader. */
public sealed interface CatalogRequest<R extends Record> extends ClusterRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> deliver(String group, Receiver receiver) {
        return accept(receiver.catalog());
    }

    interface Handler {
        CompletableFuture<Found> lookup(Lookup request);

        CompletableFuture<Listing> listCollections(ListCollections request);

        CompletableFuture<Dropped> findDropped(FindDropped request);

        CompletableFuture<Done> keepDraft(KeepDraft request);

        CompletableFuture<Outcome> runJob(RunJob request);

        CompletableFuture<Jobs> listJobs(ListJobs request);

        CompletableFuture<Failures> listFailures(ListFailures request);

        CompletableFuture<Nodes> listNodes(ListNodes request);

        CompletableFuture<RecoveryStatus> readRecovery(ReadRecovery request);

        CompletableFuture<Done> abortCopy(AbortCopy request);

        CompletableFuture<GlobalIndexState> inspectGlobalIndex(InspectGlobalIndex request);

        CompletableFuture<AccessUpdate> readAccess(ReadAccess request);
    }

    /**
     * Reads one collection, as the transaction sees it if there is one; or none, for the topology alone.
     *
     * @param knownTopology the version that the asker has, or zero
     */
    record Lookup(@Nullable Namespace namespace, @Nullable TransactionId transaction, long knownTopology)
            implements CatalogRequest<Found> {
        public Lookup(@Nullable Namespace namespace) {
            this(namespace, null, 0);
        }

        @Override
        public CompletableFuture<Found> accept(Handler handler) {
            return handler.lookup(this);
        }
    }

    /** A {@link Listing} that leaves out the topology if the asker has it, since that grows with the shards. */
    record Found(
            @Nullable Topology topology, List<CollectionDefinition> collections, long vacatedAt, boolean provisional) {}

    /**
     * Reads the collections of one database, or of all.
     *
     * @param name of the only one that is wanted in the database
     * @param onePerDatabase whether only the names of the databases are wanted
     */
    record ListCollections(
            @Nullable String database, @Nullable String name, boolean onePerDatabase)
            implements CatalogRequest<Listing> {
        @Override
        public CompletableFuture<Listing> accept(Handler handler) {
            return handler.listCollections(this);
        }
    }

    /**
     * What the catalog has.
     *
     * @param vacatedAt a snapshot from before this time may have had another collection under the name that was looked up
     * @param provisional the collection that was looked up is not for everybody yet
     */
    record Listing(Topology topology, List<CollectionDefinition> collections, long vacatedAt, boolean provisional) {}

    /** Asks which of these {@link CollectionDefinition#lineage}s no collection has any more. */
    record FindDropped(List<Long> lineages) implements CatalogRequest<Dropped> {
        @Override
        public CompletableFuture<Dropped> accept(Handler handler) {
            return handler.findDropped(this);
        }
    }

    record Dropped(List<Long> lineages) {}

    /** Says that a draft is still being filled. One of a restore's stands for all of them. */
    record KeepDraft(Namespace namespace) implements CatalogRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.keepDraft(this);
        }
    }

    /** Changes definitions, and answers once every owning shard has logged the change. */
    record RunJob(UUID id, Ddl ddl) implements CatalogRequest<Outcome> {
        @Override
        public CompletableFuture<Outcome> accept(Handler handler) {
            return handler.runJob(this);
        }
    }

    /** Reads the jobs that are under way. */
    record ListJobs() implements CatalogRequest<Jobs> {
        @Override
        public CompletableFuture<Jobs> accept(Handler handler) {
            return handler.listJobs(this);
        }
    }

    /** The rounds are the balancer's moves under this leader of the catalog. */
    record Jobs(List<Job> jobs, boolean balanced, long balancerRounds) {}

    /** Asks for the latest copies and index builds that were undone. The catalog's leader knows only those of its term. */
    record ListFailures() implements CatalogRequest<Failures> {
        @Override
        public CompletableFuture<Failures> accept(Handler handler) {
            return handler.listFailures(this);
        }
    }

    record Failures(List<Failure> failures) {}

    /** The job is as it was before it failed. */
    record Failure(Job job, BsonDocument error, long millis) {}

    record ReadRecovery() implements CatalogRequest<RecoveryStatus> {
        @Override
        public CompletableFuture<RecoveryStatus> accept(Handler handler) {
            return handler.readRecovery(this);
        }
    }

    record RecoveryStatus(Recovery recovery, @Nullable String waitingFor) {}

    /** Asks every node how it is. */
    record ListNodes() implements CatalogRequest<Nodes> {
        @Override
        public CompletableFuture<Nodes> accept(Handler handler) {
            return handler.listNodes(this);
        }
    }

    record Nodes(List<NodeStatus> nodes) {}

    /**
     * A node that is running, or that the catalog gives a replica.
     *
     * @param replicas the groups that the catalog places on it
     * @param arriving the groups whose replica is on its way to it
     * @param leads the groups that it leads
     * @param report absent if it did not answer
     */
    record NodeStatus(
            Node node,
            boolean draining,
            List<String> replicas,
            List<String> arriving,
            List<String> leads,
            NodeRequest.@Nullable Report report) {
        /** What it holds or is meant to, including replicas that it has yet to delete. */
        public List<String> remaining() {
            Stream<String> held =
                    report == null ? Stream.of() : report.replicas().stream().map(NodeRequest.Held::group);
            return Stream.concat(Stream.concat(replicas.stream(), arriving.stream()), held)
                    .distinct()
                    .toList();
        }
    }

    /** Undoes the copy of a collection, and answers when that is done. */
    record AbortCopy(Namespace namespace) implements CatalogRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.abortCopy(this);
        }
    }

    record InspectGlobalIndex(Namespace index) implements CatalogRequest<GlobalIndexState> {
        @Override
        public CompletableFuture<GlobalIndexState> accept(Handler handler) {
            return handler.inspectGlobalIndex(this);
        }
    }

    /** It has every change that was made longer ago than the lag. */
    record GlobalIndexState(boolean ready, long lagMillis, long skipped) {}

    record ReadAccess(long knownVersion) implements CatalogRequest<AccessUpdate> {
        @Override
        public CompletableFuture<AccessUpdate> accept(Handler handler) {
            return handler.readAccess(this);
        }
    }

    /** Absent if the known version is the current one. */
    record AccessUpdate(@Nullable Access access) {}
}
