package org.ostraca.planner.rule;

import java.util.List;
import org.bson.BsonNull;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.ValueTest;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/** A filter on a group's key goes ahead of it, if the key is a top-level field and the filter cannot tell equal keys apart. */
public final class FilterBeforeGroup implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(first instanceof Stage.Group group && second instanceof Stage.Match match)) {
            return null;
        }
        return Pushdown.ahead(
                first,
                match,
                parsed,
                conjunct -> !splitsGroups(conjunct, parsed)
                        ? conjunct.renamed(path -> {
                            Origins.KeyPart part = Origins.keyPart(group, path, parsed);
                            return part != null && part.source().size() == 1 ? part.originOf(path) : null;
                        })
                        : null);
    }

    /** Whether the condition may hold for only some of the values that make one key. */
    static boolean splitsGroups(Conjunct conjunct, ParseCache parsed) {
        return Filter.has(
                conjunct.clause(),
                clause -> tellsEqualsApart(clause, parsed.context().collation()));
    }

    /** One group has 1 and 1.0, null and missing, and under a collation several spellings. */
    public static boolean tellsEqualsApart(Clause clause, Collation collation) {
        if (clause instanceof Clause.Whole whole) {
            Clause.Field restated = whole.restated();
            return restated == null
                    || restated.test().test(null)
                    || restated.test().test(BsonNull.VALUE);
        }
        if (!(clause instanceof Clause.Field field)) {
            return false;
        }
        boolean patterns = field.test() instanceof ValueTest.Regex
                || (field.test() instanceof ValueTest.In in && !in.patterns().isEmpty());
        return patterns
                ? !collation.isSimple()
                : !(field.test() instanceof Comparison || field.test() instanceof ValueTest.In);
    }
}
