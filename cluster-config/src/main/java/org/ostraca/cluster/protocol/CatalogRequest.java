package org.ostraca.cluster.protocol;

import org.ostraca.cluster.catalog.TransactionId;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.link.Done;
import org.ostraca.link.Request;

/** Requests to the catalog's leader. */
public sealed interface CatalogRequest<R extends Record> extends Request<R> {

    /** Reads one collection, as the transaction sees it if there is one; or none, for the topology alone. */
    record Lookup(@Nullable Namespace namespace, @Nullable TransactionId transaction)
            implements CatalogRequest<Listing> {
        public Lookup(@Nullable Namespace namespace) {
            this(namespace, null);
        }
    }

    /** Reads the collections of one database, or of all. */
    record ListCollections(@Nullable String database) implements CatalogRequest<Listing> {}

    /**
     * What the catalog has.
     *
     * @param vacatedAt a snapshot from before this time may have had another collection under the name that was looked up
     * @param provisional the collection that was looked up is not for everybody yet
     */
    record Listing(Topology topology, List<CollectionDefinition> collections, long vacatedAt, boolean provisional) {}

    /** Says that a draft is still being filled. One of a restore's stands for all of them. */
    record KeepDraft(Namespace namespace) implements CatalogRequest<Done> {}

    /** Changes definitions, and answers once every owning shard has logged the change. */
    record RunJob(UUID id, Ddl ddl) implements CatalogRequest<Outcome> {}

    /** Reads the jobs that are under way. */
    record ListJobs() implements CatalogRequest<Jobs> {}

    /** The rounds are the balancer's moves under this leader of the catalog. */
    record Jobs(List<Job> jobs, boolean balanced, long balancerRounds) {}

    /** Asks every node how it is. */
    record ListNodes() implements CatalogRequest<Nodes> {}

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
    record AbortCopy(Namespace namespace) implements CatalogRequest<Done> {}

    record InspectGlobalIndex(Namespace index) implements CatalogRequest<GlobalIndexState> {}

    /** It has every change that was made longer ago than the lag. */
    record GlobalIndexState(boolean ready, long lagMillis, long skipped) {}

    record ReadAccess(long knownVersion) implements CatalogRequest<AccessUpdate> {}

    /** Absent if the known version is the current one. */
    record AccessUpdate(@Nullable Access access) {}
}
