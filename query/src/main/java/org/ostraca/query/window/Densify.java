package org.ostraca.query.window;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.DateUnit;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** A parsed {@code $densify}, which adds a document for each step of a series that has none. */
public final class Densify {
    private static final int MAX_GENERATED_DOCUMENTS = 500_000;

    /** The field that a generated document has besides those of its partition. */
    private static final int GENERATED_BYTES = 96;

    private final FieldPath field;
    private final List<FieldPath> partitionFields;
    private final BsonValue step;
    private final @Nullable DateUnit unit;
    private final BsonValue bounds;
    private final QueryContext context;

    public Densify(BsonValue spec, QueryContext context) {
        this.context = context;
        Arguments arguments = Arguments.of(
                "$densify", spec, ErrorCode.FAILED_TO_PARSE, List.of("field", "partitionByFields", "range"));
        field = FieldPath.parse(
                Operands.string(arguments.require("field"), ErrorCode.TYPE_MISMATCH, arguments.describe("field")));
        partitionFields = Operands.array(
                        arguments.fields().get("partitionByFields", new BsonArray()),
                        ErrorCode.TYPE_MISMATCH,
                        arguments.describe("partitionByFields"))
                .stream()
                .map(name -> FieldPath.parse(Operands.string(name, ErrorCode.TYPE_MISMATCH, "A partition field")))
                .toList();
        if (partitionFields.stream().anyMatch(path -> path.startsWith(field) || field.startsWith(path))) {
            throw Problem.FIELD_PARTITIONS.error("The field of $densify cannot overlap a partition field");
        }
        Arguments range = Arguments.of(
                "the range of $densify",
                arguments.require("range"),
                ErrorCode.TYPE_MISMATCH,
                List.of("step", "unit", "bounds"));
        step = Operands.number(range.require("step"), ErrorCode.TYPE_MISMATCH, range.describe("step"));
        bounds = range.require("bounds");
        unit = Values.isNullish(range.get("unit"))
                ? null
                : DateUnit.parse(Operands.string(range.get("unit"), ErrorCode.TYPE_MISMATCH, range.describe("unit")));
        if (!(Numbers.toDouble(step) > 0)) {
            throw Problem.STEP_NOT_POSITIVE.error("The step of $densify must be positive");
        }
        if (unit != null && !Numbers.isLong(step)) {
            throw Problem.STEP_NOT_WHOLE.error("With a unit, the step of $densify must be whole");
        }
        checkBounds();
    }

    private void checkBounds() {
        if (bounds instanceof BsonString name) {
            if (!name.getValue().equals("full") && !name.getValue().equals("partition")) {
                throw Problem.BOUNDS_NAME.error("The bounds of $densify are 'full', 'partition' or an array of two");
            }
            if (name.getValue().equals("partition") && partitionFields.isEmpty()) {
                throw Problem.NO_PARTITIONS.error("The bounds 'partition' need 'partitionByFields'");
            }
            return;
        }
        BsonArray ends = Operands.array(
                bounds, Problem.BOUNDS_NOT_ARRAY, "Unless 'full' or 'partition', the bounds of $densify");
        if (ends.size() != 2) {
            throw Problem.BOUNDS_COUNT.error("The bounds of $densify are an array of two");
        }
        BsonValue lower = ends.get(0);
        if (compare(lower, ends.get(1)) > 0 || (!lower.isDateTime() && !Numbers.isNumber(lower))) {
            throw Problem.BOUNDS_TYPE.error("The bounds of $densify are ascending numbers or dates");
        }
        if (BsonOrder.rank(lower) != BsonOrder.rank(ends.get(1))) {
            throw Problem.BOUNDS_MIXED.error("The bounds of $densify are both numbers or both dates");
        }
        if (lower.isDateTime() == (unit == null)) {
            throw (unit == null ? Problem.DATES_WITHOUT_UNIT : Problem.NUMBERS_WITH_UNIT)
                    .error("$densify takes a unit exactly when its bounds are dates");
        }
    }

    private int compare(BsonValue left, BsonValue right) {
        return BsonOrder.compare(left, right, context.collation());
    }

    private BsonValue position(BsonDocument document) {
        return Values.orNull(field.get(document));
    }

    /** Reads all the input. Documents without the field come first, then each partition in ascending order. */
    public List<BsonDocument> apply(DocumentStream input, Reservation memory) {
        List<BsonDocument> documents = input.toList();
        documents.sort(Comparator.comparing(this::position, this::compare));
        List<BsonDocument> results = new ArrayList<>();
        Map<ValueKey, List<BsonDocument>> partitions = new TreeMap<>();
        for (BsonDocument document : documents) {
            BsonValue position = position(document);
            if (Values.isNullish(position)) {
                results.add(document);
            } else {
                checkPosition(position);
                partitions
                        .computeIfAbsent(
                                ValueKey.of(partitionOf(document), context.collation()), key -> new ArrayList<>())
                        .add(document);
            }
        }
        List<BsonDocument> positioned = documents.subList(results.size(), documents.size());
        if (partitionFields.isEmpty() && bounds.isArray()) {
            partitions.putIfAbsent(ValueKey.of(new BsonDocument(), context.collation()), List.of());
        }
        long maxResults = (long) documents.size() + MAX_GENERATED_DOCUMENTS;
        partitions.forEach((key, members) -> fill(
                key.value().asDocument(),
                members,
                bounds.equals(new BsonString("full")) ? positioned : members,
                results,
                () -> {
                    if (results.size() >= maxResults) {
                        throw Problem.TOO_MANY.error(
                                "$densify adds at most " + MAX_GENERATED_DOCUMENTS + " documents: use a larger step");
                    }
                    memory.require(GENERATED_BYTES + ValueSize.inHeap(key.value()));
                }));
        return results;
    }

    private void checkPosition(BsonValue position) {
        if (!position.isDateTime() && !Numbers.isNumber(position)) {
            throw Operands.mismatch(Problem.FIELD_TYPE, "The field of $densify", "a number or a date", position);
        }
        if (position.isDateTime() == (unit == null)) {
            throw Problem.FIELD_UNIT.error("$densify takes a unit exactly when its field holds dates");
        }
    }

    private BsonDocument partitionOf(BsonDocument document) {
        BsonDocument key = new BsonDocument();
        for (FieldPath path : partitionFields) {
            key = path.with(key, path.get(document));
        }
        return key;
    }

    /** Explicit bounds leave out their upper end. Otherwise the series runs over the extent, both ends included. */
    private void fill(
            BsonDocument template,
            List<BsonDocument> members,
            List<BsonDocument> extent,
            List<BsonDocument> results,
            Runnable beforeAdding) {
        BsonValue lower = bounds instanceof BsonArray ends ? ends.get(0) : position(extent.get(0));
        BsonValue upper = bounds instanceof BsonArray ends ? ends.get(1) : position(extent.get(extent.size() - 1));
        int next = 0;
        long steps = 0;
        BsonValue value = lower;
        while (compare(value, upper) < (bounds.isArray() ? 0 : 1)) {
            context.checkInterrupt();
            boolean present = false;
            while (next < members.size() && compare(position(members.get(next)), value) <= 0) {
                present = compare(position(members.get(next)), value) == 0;
                results.add(members.get(next++));
            }
            if (!present) {
                beforeAdding.run();
                results.add(field.with(template, value));
            }
            steps++;
            value = unit == null
                    ? Numbers.add(value, step)
                    : new BsonDateTime(unit.add(lower.asDateTime().getValue(), steps * Numbers.truncate(step)));
        }
        results.addAll(members.subList(next, members.size()));
    }

    private enum Problem implements Coded {
        BOUNDS_NOT_ARRAY(5733404),
        FIELD_TYPE(5733201),
        STEP_NOT_POSITIVE(5733401),
        BOUNDS_TYPE(5733402),
        BOUNDS_COUNT(5733403),
        BOUNDS_MIXED(5733406),
        NO_PARTITIONS(5733408),
        NUMBERS_WITH_UNIT(5733409),
        DATES_WITHOUT_UNIT(5733410),
        TOO_MANY(5897900),
        BOUNDS_NAME(5946802),
        FIELD_UNIT(6053600),
        STEP_NOT_WHOLE(6586400),
        FIELD_PARTITIONS(8993000);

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
