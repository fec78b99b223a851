package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A leading sort may come from an index. */
public final class SortIntoScan implements ScanRule {

    @Override
    public @Nullable Query apply(Query query, Stage first, ParseCache parsed) {
        return first instanceof Stage.Sort sort && query.sort() == null && !query.hasWindow()
                ? query.sorted(sort.order()).withoutFirstStage()
                : null;
    }
}
