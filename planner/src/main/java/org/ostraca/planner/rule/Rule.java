package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Rewrites two stages that follow each other. */
public interface Rule {

    /** What replaces them, or null if the rule does not apply. */
    @Nullable
    List<Stage> apply(Stage first, Stage second, ParseCache parsed);
}
