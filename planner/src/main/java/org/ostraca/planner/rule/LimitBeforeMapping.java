package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A skip or a limit goes ahead of a stage that turns each document into one. */
public final class LimitBeforeMapping implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        return first instanceof Stage.Mapping && second instanceof Stage.Limit ? List.of(second, first) : null;
    }
}
