package org.ostraca.planner.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** Of two sorts in a row only the second counts. As in MongoDB, the first does not break its ties. */
public final class DropEarlierSort implements Rule {
    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        return first instanceof Stage.Sort sort && sort.limit() == 0 && second instanceof Stage.Sort
                ? List.of(second)
                : null;
    }
}
