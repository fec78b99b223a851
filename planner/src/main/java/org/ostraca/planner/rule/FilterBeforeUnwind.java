package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A filter on other fields goes ahead of an {@code $unwind}. */
public final class FilterBeforeUnwind implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        return first instanceof Stage.Unwind && second instanceof Stage.Match match
                ? Pushdown.ahead(
                        first, match, parsed, conjunct -> conjunct.renamed(path -> Origins.of(first, path, parsed)))
                : null;
    }
}
