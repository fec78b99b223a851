package org.ostraca.planner.rule;

import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.planner.analysis.Conjunct;
import org.ostraca.planner.analysis.Origins;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.ValueTest;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;

/**
 * A filter on a copy of a nested path cannot move, since {@code "$a.b"} makes an array where {@code a} is one. Nor can one
 * beside a nested path that is written, which reshapes what lies on its way. But a value that it finds after the stage
 * was there before, and a second filter ahead of the stage can say so.
 */
public final class InferFilter implements Rule {

    @Override
    public @Nullable List<Stage> apply(Stage first, Stage second, ParseCache parsed) {
        if (!(second instanceof Stage.Match match) || match.inferred()) {
            return null;
        }
        List<BsonDocument> implied = Conjunct.allIn(match.filter(), parsed).stream()
                .filter(conjunct -> findsScalar(conjunct.clause()))
                .filter(conjunct -> !(first instanceof Stage.Group && FilterBeforeGroup.splitsGroups(conjunct, parsed)))
                .map(conjunct -> conjunct.renamed(path -> original(first, path, parsed)))
                .filter(Objects::nonNull)
                .toList();
        return implied.isEmpty()
                ? null
                : List.of(new Stage.Match(Conjunct.join(implied)), first, new Stage.Match(match.filter(), true));
    }

    private static @Nullable FieldPath original(Stage stage, FieldPath path, ParseCache parsed) {
        FieldPath found = null;
        if (stage instanceof Stage.Group group) {
            Origins.KeyPart part = Origins.keyPart(group, path, parsed);
            found = part == null ? null : part.originOf(path);
        } else if (stage instanceof Stage.Project project) {
            found = parsed.projection(project).copiedFrom(path);
        } else if (stage instanceof Stage.Join join && branchesOff(path, join.as())) {
            found = path;
        } else if (stage instanceof Stage.Unwind unwind
                && branchesOff(path, unwind.path())
                && branchesOff(path, unwind.indexPath())) {
            found = path;
        }
        return found == null || mayNamePosition(found) || mayNamePosition(path) ? null : found;
    }

    private static boolean branchesOff(FieldPath path, @Nullable String written) {
        return written == null
                || !(path.startsWith(FieldPath.of(written))
                        || FieldPath.of(written).startsWith(path));
    }

    private static boolean mayNamePosition(FieldPath path) {
        return path.parts().stream().anyMatch(FieldPath::isDigits);
    }

    private static boolean findsScalar(Clause clause) {
        if (!(clause instanceof Clause.Field field)) {
            return clause instanceof Clause.And
                    && !clause.children().isEmpty()
                    && clause.children().stream().allMatch(InferFilter::findsScalar);
        }
        if (field.test() instanceof Comparison comparison) {
            return !comparison.spansTypes() && isScalar(comparison.operand());
        }
        return field.test() instanceof ValueTest.In in
                && in.values().stream().map(ValueKey::value).allMatch(InferFilter::isScalar);
    }

    private static boolean isScalar(BsonValue value) {
        return !value.isArray() && !value.isNull();
    }
}
