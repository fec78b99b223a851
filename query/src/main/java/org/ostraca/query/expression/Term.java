package org.ostraca.query.expression;

import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.PathSet;

/** The syntax tree of an expression, with its constants folded. */
public sealed interface Term {

    Effects effects();

    /** Null is a missing value. */
    record Constant(@Nullable BsonValue value) implements Term {
        @Override
        public Effects effects() {
            return Effects.NONE;
        }
    }

    /** A path in the document, such as {@code "$a.b"}. */
    record Field(FieldPath path) implements Term {
        @Override
        public Effects effects() {
            return Effects.reading(PathSet.of(path));
        }
    }

    /** {@code $$ROOT}. */
    record Root() implements Term {
        @Override
        public Effects effects() {
            return Effects.reading(PathSet.ALL);
        }
    }

    /** A variable whose value is not known yet, with the path in it if there is one. */
    record Variable(FieldPath path) implements Term {
        @Override
        public Effects effects() {
            return Effects.NONE;
        }
    }

    /** An operator, or the making of an {@link #ARRAY} or an {@link #OBJECT}. */
    record Call(String operator, List<Term> operands) implements Term {
        public static final String ARRAY = "[]";
        public static final String OBJECT = "{}";

        private static final Set<String> VARYING = Set.of("$rand", "$function", "$_emit", "$_call");

        /** These accept operands of any type. */
        private static final Set<String> TOTAL = Set.of(
                ARRAY,
                OBJECT,
                "$eq",
                "$ne",
                "$lt",
                "$lte",
                "$gt",
                "$gte",
                "$cmp",
                "$and",
                "$or",
                "$not",
                "$cond",
                "$ifNull",
                "$let",
                "$type",
                "$isArray",
                "$isNumber",
                "$meta",
                "$rand");

        @Override
        public Effects effects() {
            boolean total = TOTAL.contains(operator)
                    || (operator.equals("$in")
                            && operands.get(1) instanceof Constant list
                            && list.value() instanceof BsonArray);
            return new Effects(
                            operator.equals("$meta") && operands.isEmpty() ? PathSet.ALL : PathSet.NONE,
                            VARYING.contains(operator),
                            !total)
                    .plus(Effects.ofAll(operands.stream().map(Term::effects).toList()));
        }
    }
}
