package org.ostraca.shard.scan;

import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.index.IndexScan;
import org.ostraca.index.Plan;
import org.ostraca.planner.Query;
import org.ostraca.query.filter.Nearness;

/** Describes an access path with the stage names that MongoDB's {@code explain} uses. */
record PlanDescription(AccessPath path, Plan plan) {

    BsonDocument build() {
        Query query = path.query.query();
        Doc stage = plan.scans().isEmpty() ? documentScan() : indexScans();
        if (path.query.filter().text() != null) {
            stage = over("TEXT_MATCH", stage);
        }
        Nearness nearness = path.query.filter().nearness();
        if (nearness != null && !plan.scans().isEmpty()) {
            stage = over(
                    plan.scans().get(0).index().placeField(true) != null ? "GEO_NEAR_2D" : "GEO_NEAR_2DSPHERE", stage);
        }
        if (query.sort() != null && path.query.sort() != null && !plan.sorted()) {
            stage = over("SORT", stage).add("sortPattern", query.sort());
        }
        if (query.skip() > 0) {
            stage = over("SKIP", stage).addCount("skipAmount", query.skip());
        }
        if (query.limit() > 0) {
            stage = over("LIMIT", stage).addCount("limitAmount", query.limit());
        }
        if (query.projection() != null) {
            stage = over("PROJECTION_DEFAULT", stage).add("transformBy", query.projection());
        }
        return (query.output() == Query.Output.COUNT ? over("COUNT", stage) : stage).build();
    }

    private Doc documentScan() {
        boolean keyed =
                path.collection.definition().isSharded() && !path.scope.tokens().isEmpty();
        Doc scan = filtered(Doc.doc()
                .add(
                        "stage",
                        keyed
                                ? "LOGICAL_SHARD_SCAN"
                                : path.scope.prefixes().isEmpty() ? "COLLSCAN" : "KEY_PREFIX_SCAN"));
        return scan.add("direction", direction(path.query.naturalDirection() < 0));
    }

    private Doc indexScans() {
        List<Doc> scans = plan.scans().stream().map(this::indexScan).toList();
        Doc input = scans.size() == 1
                ? scans.get(0)
                : Doc.doc()
                        .add("stage", "OR")
                        .addArray("inputStages", scans.stream().map(Doc::build).toList());
        return path.isCovered() ? input : filtered(over("FETCH", input));
    }

    private Doc indexScan(IndexScan scan) {
        return Doc.doc()
                .add("stage", "IXSCAN")
                .add("keyPattern", scan.index().keyPattern())
                .add("indexName", scan.index().name())
                .add("isUnique", scan.index().unique())
                .add("direction", direction(scan.reverse()))
                .add("indexBounds", scan.describeBounds());
    }

    private Doc filtered(Doc stage) {
        BsonDocument filter = path.query.query().filter();
        return stage.add("filter", filter.isEmpty() ? null : filter);
    }

    private static Doc over(String name, Doc input) {
        return Doc.doc().add("stage", name).add("inputStage", input);
    }

    private static String direction(boolean reverse) {
        return reverse ? "backward" : "forward";
    }
}
