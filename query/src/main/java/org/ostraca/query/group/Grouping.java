package org.ostraca.query.group;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.Operands;

/** A parsed {@code $group}. */
public record Grouping(Expression key, List<GroupField> fields) {

    public static Grouping parse(BsonValue spec, QueryContext context) {
        Expression key = null;
        List<GroupField> fields = new ArrayList<>();
        for (Map.Entry<String, BsonValue> field : Operands.document(spec, Problem.NOT_OBJECT, "The argument of $group")
                .entrySet()) {
            if (field.getKey().equals("_id")) {
                checkKey(field.getValue());
                key = Expression.parse(withNullForMissing(field.getValue()), context);
            } else {
                fields.add(GroupField.parse(field.getKey(), field.getValue(), context));
            }
        }
        if (key == null) {
            throw Problem.NO_ID.error("$group needs an _id: use null for a single group");
        }
        return new Grouping(key, fields);
    }

    public Effects effects() {
        return key.term()
                .effects()
                .plus(Effects.ofAll(fields.stream()
                        .map(field -> field.input().term().effects())
                        .toList()));
    }

    /** Whether the value is a field path or an operator, rather than a literal. */
    public static boolean isComputed(BsonValue spec) {
        return (spec instanceof BsonString path && path.getValue().startsWith("$"))
                || (spec instanceof BsonDocument operator
                        && !operator.isEmpty()
                        && operator.getFirstKey().startsWith("$"));
    }

    /** As in MongoDB, the only field of a key is null where it is missing. One of several is left out. */
    private static BsonValue withNullForMissing(BsonValue spec) {
        return spec instanceof BsonDocument parts && parts.size() == 1 && !isComputed(spec)
                ? new BsonDocument(
                        parts.getFirstKey(),
                        new BsonDocument(
                                "$ifNull",
                                new BsonArray(List.of(requireNonNull(parts.get(parts.getFirstKey())), BsonNull.VALUE))))
                : spec;
    }

    private static void checkKey(BsonValue spec) {
        if (spec instanceof BsonDocument parts
                && !isComputed(spec)
                && parts.values().stream().anyMatch(part -> Numbers.isNumber(part) || part.isBoolean())) {
            throw Problem.INCLUSION_IN_ID.error(
                    "The _id of $group is not a projection: write {a: '$a'} or use $literal");
        }
    }

    private enum Problem implements Coded {
        NOT_OBJECT(15947),
        NO_ID(15955),
        INCLUSION_IN_ID(17390);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
