package org.ostraca.query.update;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.TypeNames;

/** {@code $rename}: a removal and an assignment, neither of them inside an array. */
record Rename(List<String> from, List<String> to) {
    static Rename parse(String name, BsonValue operand) {
        List<String> from = OperatorUpdate.path(name);
        if (!(operand instanceof BsonString target) || target.getValue().indexOf(0) >= 0) {
            throw ErrorCode.BAD_VALUE.error("$rename takes the new name of '" + name + "' as a string");
        }
        List<String> to = OperatorUpdate.path(target.getValue());
        int shared = Math.min(from.size(), to.size());
        if (from.subList(0, shared).equals(to.subList(0, shared))) {
            throw ErrorCode.BAD_VALUE.error("$rename cannot move '" + name + "' onto or into its own path");
        }
        if (Stream.concat(from.stream(), to.stream()).anyMatch(OperatorUpdate::isPositional)) {
            throw ErrorCode.BAD_VALUE.error("$rename takes no positional operators: use a pipeline with $map");
        }
        return new Rename(from, to);
    }

    /** The value to move, if there is one. */
    @Nullable
    BsonValue valueIn(BsonDocument document) {
        BsonValue value = document;
        for (String name : from) {
            if (value != null && !value.isDocument() && !(value.isArray() && FieldPath.isDigits(name))) {
                throw ErrorCode.PATH_NOT_VIABLE.error(
                        "$rename cannot find the field '" + name + "' in a value of type " + TypeNames.of(value));
            }
            value = FieldPath.child(value, name);
        }
        if (value != null) {
            refuseArrays(document, from);
            refuseArrays(document, to);
        }
        return value;
    }

    private static void refuseArrays(BsonDocument document, List<String> path) {
        BsonValue value = document;
        for (String name : path) {
            if (value instanceof BsonArray) {
                throw ErrorCode.BAD_VALUE.error("$rename cannot reach into an array, at " + String.join(".", path));
            }
            value = FieldPath.child(value, name);
        }
    }
}
