package org.ostraca.coordinator;

import java.util.HashMap;
import java.util.Map;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.protocol.CatalogRequest;

/** A follower for each global index, under one term. */
final class GlobalIndexFollowers {
    private final CatalogLeader catalogLeader;
    private final Coordinator coordinator;
    private final ClusterClient cluster;
    private final Map<Namespace, GlobalIndexFollower> followers = new HashMap<>();

    GlobalIndexFollowers(CatalogLeader catalogLeader, Coordinator coordinator) {
        this.catalogLeader = catalogLeader;
        this.coordinator = coordinator;
        cluster =
                new ClusterClient(catalogLeader.env, catalogLeader.process.link(), catalogLeader.process.membership());
    }

    /** Starts the followers that are missing. */
    synchronized void followAll() {
        followers.values().removeIf(follower -> !follower.isWanted());
        for (GlobalIndex.Progress saved : catalogLeader.catalog.globalIndexes()) {
            CollectionDefinition index = catalogLeader.catalog.collection(saved.index());
            if (index != null && index.id() == saved.id() && !followers.containsKey(saved.index())) {
                GlobalIndexFollower follower =
                        new GlobalIndexFollower(catalogLeader, coordinator, cluster, index, saved);
                followers.put(saved.index(), follower);
                follower.start();
            }
        }
    }

    synchronized CatalogRequest.GlobalIndexState inspect(Namespace index) {
        for (Job job : catalogLeader.catalog.jobs()) {
            if (job.work() instanceof Job.Copy copy
                    && copy.subject() instanceof Job.Indexing indexing
                    && indexing.index().namespace().equals(index)) {
                return new CatalogRequest.GlobalIndexState(
                        false,
                        Math.max(0, catalogLeader.env.millis() - copy.headway().startedMillis()),
                        0);
            }
        }
        followAll();
        GlobalIndexFollower follower = followers.get(index);
        if (follower == null) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error("There is no global index " + index);
        }
        return follower.state();
    }
}
