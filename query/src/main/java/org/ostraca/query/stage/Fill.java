package org.ostraca.query.stage;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $fill}, as the window and field stages that it stands for. */
final class Fill {
    private static final Map<String, String> METHODS = Map.of("locf", "$locf", "linear", "$linearFill");

    private Fill() {}

    static List<BsonDocument> expand(BsonValue spec) {
        Arguments arguments = Arguments.of(
                "$fill",
                spec,
                ErrorCode.FAILED_TO_PARSE,
                List.of("output", "sortBy", "partitionBy", "partitionByFields"));
        BsonDocument windowed = new BsonDocument();
        BsonDocument defaults = new BsonDocument();
        Operands.document(arguments.require("output"), ErrorCode.TYPE_MISMATCH, arguments.describe("output"))
                .forEach((field, rule) -> {
                    Arguments how =
                            Arguments.of("an output of $fill", rule, Problem.OUTPUT_TYPE, List.of("method", "value"));
                    if (how.fields().size() > 1) {
                        throw Problem.METHOD_OR_VALUE.error("An output of $fill has either 'method' or 'value'");
                    }
                    if (how.has("value")) {
                        defaults.put(
                                field, Shorthands.call("$ifNull", new BsonString("$" + field), how.require("value")));
                    } else if (how.has("method")) {
                        String function = METHODS.get(
                                Operands.string(how.get("method"), ErrorCode.TYPE_MISMATCH, how.describe("method")));
                        if (function == null) {
                            throw Problem.UNKNOWN_METHOD.error("The method of $fill is 'locf' or 'linear'");
                        }
                        windowed.put(field, new BsonDocument(function, new BsonString("$" + field)));
                    }
                });
        if (arguments.require("output").asDocument().isEmpty()) {
            throw Problem.METHOD_OR_VALUE.error("$fill needs at least one output");
        }
        BsonDocument window = new BsonDocument("partitionBy", partition(arguments)).append("output", windowed);
        if (arguments.has("sortBy")) {
            window.put(
                    "sortBy",
                    Operands.document(arguments.get("sortBy"), ErrorCode.TYPE_MISMATCH, arguments.describe("sortBy")));
        }
        BsonDocument setDefaults = new BsonDocument("$set", defaults);
        return windowed.isEmpty()
                ? List.of(setDefaults)
                : List.of(new BsonDocument("$setWindowFields", window), setDefaults);
    }

    private static BsonValue partition(Arguments arguments) {
        if (!arguments.has("partitionByFields")) {
            return arguments.fields().get("partitionBy", BsonNull.VALUE);
        }
        if (arguments.has("partitionBy")) {
            throw Problem.TWO_PARTITIONS.error("$fill takes 'partitionBy' or 'partitionByFields', not both");
        }
        BsonDocument key = new BsonDocument();
        for (BsonValue name : Operands.array(
                arguments.get("partitionByFields"), ErrorCode.TYPE_MISMATCH, arguments.describe("partitionByFields"))) {
            key.put(
                    "field" + key.size(),
                    new BsonString("$"
                            + FieldPath.parse(Operands.string(name, ErrorCode.TYPE_MISMATCH, "A partition field"))));
        }
        return key;
    }

    private enum Problem implements Coded {
        OUTPUT_TYPE(6050200),
        UNKNOWN_METHOD(6050202),
        METHOD_OR_VALUE(6050203),
        TWO_PARTITIONS(6050204);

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
