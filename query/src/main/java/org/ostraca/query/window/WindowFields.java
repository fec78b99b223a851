package org.ostraca.query.window;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** A parsed {@code $setWindowFields}. */
public final class WindowFields {
    public static final String PARTITION = "A partition of $setWindowFields";

    /** One more field of a document, with a number in it. */
    private static final int OUTPUT_BYTES = 96;

    private final Expression partitionBy;
    private final @Nullable SortOrder sort;
    private final Map<FieldPath, WindowFunction> outputs = new LinkedHashMap<>();
    private final QueryContext context;

    public WindowFields(BsonValue spec, QueryContext context) {
        this.context = context;
        Arguments arguments = Arguments.of(
                "$setWindowFields", spec, ErrorCode.FAILED_TO_PARSE, List.of("partitionBy", "sortBy", "output"));
        BsonDocument output =
                Operands.document(arguments.require("output"), ErrorCode.TYPE_MISMATCH, arguments.describe("output"));
        BsonValue key = arguments.fields().get("partitionBy", BsonNull.VALUE);
        partitionBy = Expression.parse(key, context);
        if (key.isArray() || partitionBy.constant() instanceof BsonArray) {
            throw arrayKey();
        }
        BsonValue sortBy = arguments.get("sortBy");
        sort = Values.isNullish(sortBy)
                ? null
                : SortOrder.parse(
                        Operands.document(sortBy, ErrorCode.TYPE_MISMATCH, arguments.describe("sortBy")), context);
        output.forEach((name, function) -> {
            FieldPath path = FieldPath.parse(name);
            if (outputs.keySet().stream().anyMatch(other -> other.startsWith(path) || path.startsWith(other))) {
                throw Problem.OVERLAP.error("The output '" + name + "' overlaps another");
            }
            outputs.put(path, WindowFunctions.parse(function, sort, context));
        });
    }

    private static OstracaException arrayKey() {
        return ErrorCode.TYPE_MISMATCH.error("'partitionBy' cannot be an array");
    }

    public ValueKey partitionOf(BsonDocument document) {
        BsonValue key = Values.orNull(partitionBy.evaluate(document));
        if (key.isArray()) {
            throw arrayKey();
        }
        return ValueKey.of(key, context.collation());
    }

    /** No key is the start of another, so two in a row order by the first and then by the second. */
    public byte[] orderOf(BsonDocument document) {
        byte[] partition = partitionOf(document).bytes();
        return sort == null ? partition : KeyEncoding.concat(partition, sort.key(document));
    }

    /** The output for one partition, whose members come in order. */
    public List<BsonDocument> compute(ValueKey key, DocumentStream members, Reservation memory) {
        List<BsonDocument> documents = members.toList();
        Partition partition = new Partition(documents, key.value(), sort, context, memory);
        List<BsonDocument> results = new ArrayList<>(documents);
        outputs.forEach((path, function) -> {
            memory.require((long) OUTPUT_BYTES * documents.size());
            int position = 0;
            for (BsonValue value : function.apply(partition)) {
                results.set(position, path.with(results.get(position), value));
                position++;
            }
        });
        return results;
    }

    private enum Problem implements Coded {
        OVERLAP(6307900);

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
