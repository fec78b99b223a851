package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A leading skip or limit ends the scan early. */
public final class LimitIntoScan implements ScanRule {

    @Override
    public @Nullable Query apply(Query query, Stage first, ParseCache parsed) {
        return first instanceof Stage.Limit limit && !query.hasWindow()
                ? query.window(limit.skip(), limit.count()).withoutFirstStage()
                : null;
    }
}
