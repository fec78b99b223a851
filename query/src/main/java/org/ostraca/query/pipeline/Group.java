package org.ostraca.query.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Operands;

/** {@code $group}, whole or in the two halves that shards and router run. */
final class Group {
    enum Phase {
        /** From documents to results. */
        COMPLETE,
        /** From documents to partial states. */
        PARTIAL,
        /** From partial states to results. */
        MERGE
    }

    private Group() {}

    static Stage parse(BsonValue spec, Setting setting, Phase phase) {
        Expression key = null;
        List<GroupField> fields = new ArrayList<>();
        for (Map.Entry<String, BsonValue> field : Operands.document(spec, Problem.NOT_OBJECT, "The argument of $group")
                .entrySet()) {
            if (field.getKey().equals("_id")) {
                checkKey(field.getValue());
                key = setting.expression(
                        phase == Phase.MERGE ? new BsonString("$_id") : withNullForMissing(field.getValue()));
            } else {
                fields.add(GroupField.parse(field.getKey(), field.getValue(), setting.context()));
            }
        }
        if (key == null) {
            throw Problem.NO_ID.error("$group needs an _id: use null for a single group");
        }
        Expression id = key;
        return input -> new GroupStream(id, fields, phase, setting.context(), input);
    }

    /** As in MongoDB, the only field of a key is null where it is missing. One of several is left out. */
    private static BsonValue withNullForMissing(BsonValue spec) {
        return spec instanceof BsonDocument parts && parts.size() == 1 && !Shorthands.isComputed(spec)
                ? new BsonDocument(
                        parts.getFirstKey(),
                        Shorthands.call("$ifNull", requireNonNull(parts.get(parts.getFirstKey())), BsonNull.VALUE))
                : spec;
    }

    private static void checkKey(BsonValue spec) {
        if (spec instanceof BsonDocument parts
                && !Shorthands.isComputed(spec)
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
