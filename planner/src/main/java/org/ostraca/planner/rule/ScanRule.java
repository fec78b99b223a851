package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Moves the work of a query's first stage into its scan, where indexes and routing can use it. */
public interface ScanRule {

    /** The new query, or null if the rule does not apply. */
    @Nullable
    Query apply(Query query, Stage first, ParseCache parsed);
}
