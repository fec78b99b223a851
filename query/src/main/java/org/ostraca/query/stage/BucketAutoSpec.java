package org.ostraca.query.stage;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.group.GroupField;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.query.value.PathSet;

/** A parsed {@code $bucketAuto}. */
public record BucketAutoSpec(
        Expression groupBy,
        int buckets,
        List<GroupField> fields,
        @Nullable Granularity granularity) {

    public static BucketAutoSpec parse(BsonValue spec, QueryContext context) {
        Arguments arguments = Arguments.of(
                "$bucketAuto",
                spec,
                Problem.NOT_OBJECT,
                Problem.UNKNOWN,
                "groupBy",
                "buckets",
                "output",
                "granularity");
        BsonValue groupBy = arguments.require("groupBy", Problem.INCOMPLETE);
        if (!Grouping.isComputed(groupBy)) {
            throw Operands.mismatch(
                    Problem.GROUP_BY_LITERAL, arguments.describe("groupBy"), "a field path or an operator", groupBy);
        }
        String what = arguments.describe("buckets");
        int buckets = Operands.int32(
                arguments.require("buckets", Problem.INCOMPLETE), Problem.COUNT_TYPE, Problem.COUNT_NOT_WHOLE, what);
        if (buckets <= 0) {
            throw Problem.COUNT_NOT_POSITIVE.error(what + " must be positive");
        }
        List<GroupField> fields = new ArrayList<>();
        Operands.document(
                        arguments.fields().get("output", new BsonDocument()),
                        Problem.OUTPUT_TYPE,
                        arguments.describe("output"))
                .forEach((name, field) -> fields.add(GroupField.parse(name, field, context)));
        for (BsonValue field :
                arguments.fields().getDocument("output", RawDocument.EMPTY).values()) {
            if (field.asDocument().get("$accumulator") instanceof BsonDocument script
                    && !Expression.parse(script.get("initArgs", BsonNull.VALUE), context)
                            .term()
                            .effects()
                            .reads()
                            .equals(PathSet.NONE)) {
                throw Problem.READS_KEY.error("A bucket has no key yet for 'initArgs' of $accumulator to read");
            }
        }
        if (fields.isEmpty()) {
            fields.add(GroupField.parse("count", Shorthands.counter(), context));
        }
        Granularity granularity = arguments.has("granularity")
                ? Granularity.parse(Operands.string(
                        arguments.get("granularity"), Problem.GRANULARITY_TYPE, arguments.describe("granularity")))
                : null;
        return new BucketAutoSpec(Expression.parse(groupBy, context), buckets, fields, granularity);
    }

    private enum Problem implements Coded {
        GROUP_BY_LITERAL(40239),
        NOT_OBJECT(40240),
        COUNT_TYPE(40241),
        COUNT_NOT_WHOLE(40242),
        COUNT_NOT_POSITIVE(40243),
        OUTPUT_TYPE(40244),
        UNKNOWN(40245),
        INCOMPLETE(40246),
        GRANULARITY_TYPE(40261),
        READS_KEY(4544714);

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
