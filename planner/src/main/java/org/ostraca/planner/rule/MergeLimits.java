package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Skips and limits in a row become one. */
public final class MergeLimits implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.Limit one && second instanceof Stage.Limit other)) {
            return null;
        }
        long skip = one.skip() + other.skip();
        long left = one.count() == 0 ? Long.MAX_VALUE : one.count() - other.skip();
        if (skip < 0 || left <= 0) {
            return null;
        }
        long count = other.count() != 0 ? Math.min(left, other.count()) : one.count() == 0 ? 0 : left;
        return List.of(new Stage.Limit(skip, count));
    }
}
