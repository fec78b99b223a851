package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A filter goes ahead of a sort. */
public final class FilterBeforeSort implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        return first instanceof Stage.Sort sort && sort.limit() == 0 && second instanceof Stage.Match match
                ? Pushdown.ahead(first, match, parsed, Conjunct::source)
                : null;
    }
}
