package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A sort under a limit keeps only its first documents. */
public final class LimitIntoSort implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        return first instanceof Stage.Sort sort
                        && second instanceof Stage.Limit limit
                        && limit.end() != 0
                        && (sort.limit() == 0 || sort.limit() > limit.end())
                ? List.of(new Stage.Sort(sort.order(), limit.end()), second)
                : null;
    }
}
