package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A {@code count} or {@code distinct} on a view that only filters runs as it would on a collection. */
public final class SummaryIntoScan implements ScanRule {

    @Override
    public @Nullable Query apply(Query query, Stage first, ParseCache parsed) {
        if (query.stages().size() > 1 || query.sort() != null || query.hasWindow()) {
            return null;
        }
        if (first instanceof Stage.Count count) {
            return query.withoutFirstStage().window(count.skip(), count.limit()).yielding(Query.Output.COUNT);
        }
        return first instanceof Stage.Distinct distinct
                ? query.withoutFirstStage().distinct(distinct.path())
                : null;
    }
}
