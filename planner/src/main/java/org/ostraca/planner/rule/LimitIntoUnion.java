package org.ostraca.planner.rule;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Neither side of a {@code $unionWith} under a limit gives more than that: its first by the sort, if one is between. */
public final class LimitIntoUnion implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.UnionWith union) || union.limit() != 0) {
            return null;
        }
        long end = 0;
        List<Stage> each = new ArrayList<>();
        if (second instanceof Stage.Limit limit) {
            end = limit.end();
        } else if (second instanceof Stage.Sort sort
                && sort.order().values().stream().noneMatch(BsonValue::isDocument)) {
            end = sort.limit();
            each.add(sort);
        }
        if (end == 0) {
            return null;
        }
        each.add(new Stage.Limit(0, end));
        Stage narrowed = new Stage.UnionWith(
                union.from(),
                Stream.concat(union.pipeline().stream(), each.stream()).toList(),
                end);
        return Stream.concat(each.stream(), Stream.of(narrowed, second)).toList();
    }
}
