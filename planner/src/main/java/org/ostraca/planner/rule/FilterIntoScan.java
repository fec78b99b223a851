package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A leading filter routes the query and bounds its index. */
public final class FilterIntoScan implements ScanRule {

    @Override
    public @Nullable Query apply(Query query, Stage first, ParseCache parsed) {
        if (!(first instanceof Stage.Match match)
                || query.sort() != null
                || query.hasWindow()
                || !query.filter().isEmpty()) {
            return null;
        }
        return query.filtered(match.filter()).withoutFirstStage();
    }
}
