package org.ostraca.router.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.routing.Route;

class RouteCacheTest {
    private final FakeCluster fake = new FakeCluster();

    @Test
    void aNewBucketMapCostsNoLookUpOfACachedCollectionButANewShardDoes() {
        Route first = route();
        Topology moved =
                first.topology().withBuckets(BucketMap.even(List.of("b", "a"))).withVersion(2);
        announce(moved, first);
        assertThat(route().topology()).isEqualTo(moved);
        assertThat(lookUpsOfTheCollection()).isEqualTo(1);

        Topology grown =
                moved.withShard(new ReplicaGroup("c", moved.catalog().nodes())).withVersion(3);
        announce(grown, first);
        assertThat(route().topology()).as("though the reply left it out").isEqualTo(grown);
        assertThat(lookUpsOfTheCollection()).isEqualTo(2);
    }

    private void announce(Topology topology, Route route) {
        fake.on(
                CatalogRequest.Lookup.class,
                (catalog, lookup) -> new CatalogRequest.Found(
                        lookup.knownTopology() == topology.version() ? null : topology,
                        List.of(route.collection()),
                        0,
                        false));
        fake.cluster.topology().join();
    }

    private Route route() {
        return fake.cluster.route(FakeCluster.NAMESPACE).join().orElseThrow();
    }

    private long lookUpsOfTheCollection() {
        return fake.requests(CatalogRequest.Lookup.class).stream()
                .filter(lookup -> lookup.namespace() != null)
                .count();
    }
}
