package org.ostraca.planner.rule;

import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.query.expression.Term;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A group by one path that takes only {@code $first} values lets the scan skip the other documents of each key. */
public final class FirstOfEachIntoScan implements ScanRule {

    @Override
    public @Nullable Query apply(Query query, Stage first, ParseCache parsed) {
        if (!(first instanceof Stage.Group group) || query.hasWindow() || query.distinctPath() != null) {
            return null;
        }
        Grouping grouping = parsed.grouping(group);
        return grouping.key().term() instanceof Term.Field key
                        && grouping.fields().stream()
                                .allMatch(field -> field.operator().equals("$first"))
                ? query.firstOfEach(key.path().toString())
                : null;
    }
}
