package org.ostraca.planner.rule;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A sort goes ahead of a projection, a join or an {@code $unwind} that leaves its paths alone or only renames them. */
public final class SortBeforeStage implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(second instanceof Stage.Sort sort)
                || sort.order().values().stream().anyMatch(BsonValue::isDocument)) {
            return null;
        }
        BsonDocument order = new BsonDocument();
        for (Map.Entry<String, BsonValue> field : sort.order().entrySet()) {
            FieldPath origin = Origins.of(first, FieldPath.of(field.getKey()), parsed);
            if (origin == null || order.put(origin.toString(), field.getValue()) != null) {
                return null;
            }
        }
        if (first instanceof Stage.Mapping) {
            return List.of(new Stage.Sort(order, sort.limit()), first);
        }
        // A sort by several fields can fail, and must not meet the documents that an $unwind drops.
        boolean meetsNoMore = order.size() == 1
                || (first instanceof Stage.Unwind unwind && unwind.preserve())
                || order.keySet().stream().filter(name -> !name.equals("_id")).count() == 1;
        return meetsNoMore ? List.of(new Stage.Sort(order, 0), first) : null;
    }
}
