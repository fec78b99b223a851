package org.ostraca.planner.rule;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Neither side of a {@code $unionWith} under a limit gives more than that. */
public final class LimitIntoUnion implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.UnionWith union && second instanceof Stage.Limit limit)
                || union.limit() != 0
                || limit.end() == 0) {
            return null;
        }
        Stage each = new Stage.Limit(0, limit.end());
        return List.of(
                each,
                new Stage.UnionWith(
                        union.from(),
                        Stream.concat(union.pipeline().stream(), Stream.of(each))
                                .toList(),
                        limit.end()),
                second);
    }
}
