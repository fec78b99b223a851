package org.ostraca.planner.rule;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A filter goes into both sides of a {@code $unionWith}. */
public final class FilterIntoUnion implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.UnionWith union && second instanceof Stage.Match)) {
            return null;
        }
        return List.of(
                second,
                new Stage.UnionWith(
                        union.from(),
                        Stream.concat(union.pipeline().stream(), Stream.of(second))
                                .toList(),
                        0));
    }
}
