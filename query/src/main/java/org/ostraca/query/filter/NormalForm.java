package org.ostraca.query.filter;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.filter.Comparison.Operator;

/**
 * A filter as MongoDB simplifies it. It matches the same documents, but its form decides the position of {@code $} and
 * the fields that an upsert starts from.
 */
public final class NormalForm {
    private NormalForm() {}

    public static Clause of(Clause clause) {
        if (clause instanceof Clause.And) {
            return Clause.allOf(clause.children().stream().map(NormalForm::of).toList());
        }
        if (clause instanceof Clause.Or) {
            Clause possible = Clause.anyOf(clause.children().stream()
                    .filter(branch -> !isImpossible(branch))
                    .map(NormalForm::of)
                    .toList());
            return possible instanceof Clause.Or or ? asIn(or) : possible;
        }
        if (clause instanceof Clause.Field field
                && field.test() instanceof ValueTest.In in
                && in.values().isEmpty()
                && in.patterns().size() == 1) {
            return new Clause.Field(field.path(), in.patterns().get(0));
        }
        return clause;
    }

    private static boolean isImpossible(Clause clause) {
        if (clause instanceof Clause.Field field) {
            if (field.test() instanceof ElementMatch match) {
                return isImpossible(match.condition());
            }
            return field.test() instanceof ValueTest.In in
                    && in.values().isEmpty()
                    && in.patterns().isEmpty();
        }
        if (clause instanceof Clause.Or) {
            return clause.children().stream().allMatch(NormalForm::isImpossible);
        }
        return clause instanceof Clause.And && clause.children().stream().anyMatch(NormalForm::isImpossible);
    }

    /** It stays as it is unless all branches are equalities and regular expressions on one path. */
    private static Clause asIn(Clause.Or or) {
        Set<FieldPath> paths = new HashSet<>();
        Set<ValueKey> values = new HashSet<>();
        List<ValueTest.Regex> patterns = new ArrayList<>();
        Collation collation = Collation.SIMPLE;
        Clause.Field last = null;
        for (Clause branch : or.children()) {
            if (!(branch instanceof Clause.Field field)) {
                return or;
            }
            if (field.test() instanceof Comparison equality && equality.operator() == Operator.EQ) {
                collation = equality.collation();
                values.add(ValueKey.of(equality.operand(), collation));
            } else if (field.test() instanceof ValueTest.Regex pattern) {
                patterns.add(pattern);
            } else {
                return or;
            }
            paths.add(field.path());
            last = field;
        }
        if (last == null || paths.size() > 1) {
            return or;
        }
        return values.size() + patterns.size() == 1
                ? last
                : new Clause.Field(last.path(), ValueTest.In.of(List.copyOf(values), patterns, collation));
    }
}
