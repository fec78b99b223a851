package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.routing.Route;

/** A sample of a collection's latest reads, from all routers. Each stands for some number of a client's queries. */
final class RecentQueries {
    private final List<Sample> samples = new ArrayList<>();
    private final Route route;

    private record Sample(Filter filter, Collation collation, double weight, boolean guided) {}

    /** Of the queries: those that ask one shard, some, and all. */
    record Routing(double single, double several, double all) {
        double crossShard() {
            return several + all;
        }
    }

    /** A query that asked several shards was seen by each of them. */
    RecentQueries(Route route, Collection<InsightRequest.Heat> shards) {
        this.route = route;
        BsonDocument variables =
                new BsonDocument("NOW", QueryContext.UNBOUND).append("CLUSTER_TIME", QueryContext.UNBOUND);
        for (InsightRequest.SampledQuery query :
                shards.stream().flatMap(heat -> heat.queries().stream()).toList()) {
            Collation collation = query.collation() == null ? route.collation() : Collation.parse(query.collation());
            Filter filter = parse(
                    query.filter(),
                    QueryContext.forParsing(collation, variables).withIndexes(route::indexes));
            int asked = query.guided()
                    ? 1
                    : shardsAsked(
                            route.collection().placement(),
                            route.collection().placement().scopeOf(filter, collation));
            samples.add(new Sample(filter, collation, (double) query.weight() / asked, query.guided()));
        }
    }

    /** A filter that needs its command's variables counts as one that fixes no field. */
    private static Filter parse(BsonDocument filter, QueryContext context) {
        try {
            return Filter.forFind(filter, context);
        } catch (OstracaException e) {
            return Filter.forFind(RawDocument.EMPTY, context);
        }
    }

    /** A ranged key that the collection does not have has no ranges yet, so all but one value of it may lie on several shards. */
    private int shardsAsked(Placement placement, Scope scope) {
        if (scope.isRanged() && !placement.equals(route.collection().placement())) {
            return scope.onlyToken() != null ? 1 : 2;
        }
        return route.topology().divide(route.collection(), scope).size();
    }

    long count() {
        return Math.round(samples.stream().mapToDouble(Sample::weight).sum());
    }

    /** How they would be routed under this placement. It goes by what the filters fix, however few shards there are now. */
    Routing under(Placement placement) {
        double single = 0;
        double several = 0;
        double all = 0;
        for (Sample sample : samples) {
            Scope scope = placement.scopeOf(sample.filter, sample.collation);
            if (!sample.guided && (scope.equals(Scope.ALL_BUCKETS) || scope.equals(Scope.ALL_RANGES))) {
                all += sample.weight;
            } else if (!sample.guided && shardsAsked(placement, scope) > 1) {
                several += sample.weight;
            } else {
                single += sample.weight;
            }
        }
        double total = single + several + all;
        return total == 0 ? new Routing(0, 0, 0) : new Routing(single / total, several / total, all / total);
    }
}
