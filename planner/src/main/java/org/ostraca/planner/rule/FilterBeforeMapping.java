package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A filter goes ahead of a projection or a join, as far as that leaves its paths alone or only renames them. */
public final class FilterBeforeMapping implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.Mapping && second instanceof Stage.Match match)) {
            return null;
        }
        return Pushdown.ahead(
                first,
                match,
                parsed,
                conjunct -> conjunct.renamed(path -> first instanceof Stage.Project project
                                && parsed.projection(project).keepsInPart(path)
                        ? path
                        : Origins.of(first, path, parsed)));
    }
}
