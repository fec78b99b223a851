package org.ostraca.query.filter;

import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.expression.Term;
import org.ostraca.query.filter.Comparison.Operator;

/** Finds the expressions that compare a path with constants. */
final class PathComparisons {
    private static final Map<String, Operator> OPERATORS = Map.of(
            "$eq", Operator.EQ, "$lt", Operator.LT, "$lte", Operator.LTE, "$gt", Operator.GT, "$gte", Operator.GTE);

    private PathComparisons() {}

    /** See {@link Clause.Whole#restated}. Null for any other expression. */
    static Clause.@Nullable Field restate(Term term, Collation collation) {
        if (!(term instanceof Term.Call call) || call.operands().size() != 2) {
            return null;
        }
        boolean pathFirst = call.operands().get(0) instanceof Term.Field;
        if (!(call.operands().get(pathFirst ? 0 : 1) instanceof Term.Field field)
                || !(call.operands().get(pathFirst ? 1 : 0) instanceof Term.Constant constant)) {
            return null;
        }
        BsonValue value = constant.value();
        Operator operator = OPERATORS.get(call.operator());
        if (operator != null && value != null && isPlain(value)) {
            return new Clause.Field(
                    field.path(),
                    operator == Operator.EQ
                            ? new Comparison(operator, value, collation)
                            : new ValueTest.Ordering(pathFirst ? operator : mirrored(operator), value, collation));
        }
        if (call.operator().equals("$in")
                && pathFirst
                && value instanceof BsonArray list
                && list.stream().allMatch(PathComparisons::isPlain)) {
            List<ValueKey> keys =
                    list.stream().map(each -> ValueKey.of(each, collation)).toList();
            return new Clause.Field(field.path(), ValueTest.In.of(keys, List.of(), collation));
        }
        return null;
    }

    /** An expression makes an array out of a path through arrays, and takes missing for undefined. */
    private static boolean isPlain(BsonValue constant) {
        return !constant.isArray() && !(constant instanceof BsonUndefined);
    }

    private static Operator mirrored(Operator operator) {
        return switch (operator) {
            case EQ -> Operator.EQ;
            case LT -> Operator.GT;
            case LTE -> Operator.GTE;
            case GT -> Operator.LT;
            case GTE -> Operator.LTE;
        };
    }
}
