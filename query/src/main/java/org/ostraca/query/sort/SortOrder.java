package org.ostraca.query.sort;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.Nearness;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathTuples;

/** A parsed sort specification. An empty one leaves documents as they come. */
public final class SortOrder {
    private static final int MAX_FIELDS = 32;
    private static final Set<Metadata> SORTABLE =
            Set.of(Metadata.TEXT_SCORE, Metadata.GEO_NEAR_DISTANCE, Metadata.RAND_VAL, Metadata.SCORE);

    /** One path of the specification, with its direction. */
    public record Field(FieldPath path, boolean descending) {}

    private final List<Field> fields;
    private final List<FieldPath> paths;

    /** Under a sort by {@code _id} alone, MongoDB compares an array as a whole. {@code $group} can put one there. */
    private final boolean wholeId;

    private final @Nullable ToDoubleFunction<BsonDocument> distance;
    private final UnaryOperator<BsonDocument> annotate;
    private final QueryContext context;

    private SortOrder(
            List<Field> fields,
            boolean wholeId,
            @Nullable ToDoubleFunction<BsonDocument> distance,
            UnaryOperator<BsonDocument> annotate,
            QueryContext context) {
        this.annotate = annotate;
        this.distance = distance;
        this.fields = fields;
        this.wholeId = wholeId;
        this.paths = fields.stream().map(Field::path).toList();
        this.context = context;
    }

    public static SortOrder parse(BsonDocument spec, QueryContext context) {
        List<Field> fields = new ArrayList<>();
        spec.forEach((name, direction) -> {
            if (direction instanceof BsonDocument meta) {
                fields.add(new Field(metadata(meta).path(), true));
            } else {
                boolean descending = isDescending(name, direction);
                fields.add(new Field(FieldPath.parse(name), descending));
            }
        });
        if (fields.size() > MAX_FIELDS) {
            throw SortError.TOO_MANY_FIELDS.error("A sort has at most " + MAX_FIELDS + " fields");
        }
        boolean wholeId = spec.size() == 1 && spec.get("_id") instanceof BsonNumber;
        return new SortOrder(List.copyOf(fields), wholeId, null, UnaryOperator.identity(), context);
    }

    /** The order of {@code $top} and {@code $bottom}, in which an array in {@code _id} counts as any other does. */
    public SortOrder byElements() {
        return new SortOrder(fields, false, distance, annotate, context);
    }

    /** The same order, for documents that do not carry their metadata yet. */
    public SortOrder withMetadata(UnaryOperator<BsonDocument> adding) {
        return new SortOrder(fields, wholeId, distance, adding, context);
    }

    /** Nearest first if the filter has a {@code $near}, otherwise null. That order has no fields. */
    public static @Nullable SortOrder impliedBy(Filter filter, QueryContext context) {
        Nearness nearness = filter.nearness();
        return nearness == null ? null : byDistance(nearness::distance, context);
    }

    /** The least first. That order has no fields. */
    public static SortOrder byDistance(ToDoubleFunction<BsonDocument> distance, QueryContext context) {
        return new SortOrder(List.of(), false, distance, UnaryOperator.identity(), context);
    }

    private static boolean isDescending(String name, BsonValue direction) {

        if (!Numbers.isNumber(direction)) {
            throw SortError.NOT_A_NUMBER.error(
                    "Sort '" + name + "' by 1 or -1, not by a value of type " + TypeNames.of(direction));
        }
        // MongoDB rounds a decimal here, but truncates a double.
        long sign =
                direction.isDecimal128() ? (long) Math.rint(Numbers.toDouble(direction)) : Numbers.truncate(direction);
        if (sign != 1 && sign != -1) {
            throw SortError.NOT_A_DIRECTION.error("Sort '" + name + "' by 1 or -1, not " + Values.show(direction));
        }
        return sign < 0;
    }

    private static Metadata metadata(BsonDocument meta) {
        if (meta.isEmpty() || !meta.getFirstKey().equals("$meta")) {
            throw SortError.NOT_META.error("A sort takes 1 or -1 for each field, not an expression");
        }
        if (meta.size() > 1) {
            throw ErrorCode.FAILED_TO_PARSE.error("$meta stands alone in its document");
        }
        Metadata kind = Metadata.named(meta.get("$meta"));
        if (kind == null || !SORTABLE.contains(kind)) {
            Coded problem = kind == Metadata.SEARCH_SCORE || kind == Metadata.VECTOR_SEARCH_SCORE
                    ? ErrorCode.QUERY_FEATURE_NOT_ALLOWED
                    : SortError.UNKNOWN_META;
            throw problem.error("Cannot sort by " + Values.show(meta));
        }
        return kind;
    }

    public List<Field> fields() {
        return fields;
    }

    public boolean usesMetadata() {
        return SORTABLE.stream().anyMatch(kind -> paths.contains(kind.path()));
    }

    public Collation collation() {
        return context.collation();
    }

    /** Bytes whose unsigned order is the sort order. An array counts as the element that would come first. */
    public byte[] key(BsonDocument document) {
        if (distance != null) {
            return KeyEncoding.encode(new BsonDouble(distance.applyAsDouble(document)), Collation.SIMPLE);
        }
        byte[] least = null;
        for (@Nullable BsonValue[] tuple : tuples(document)) {
            byte[] key = encode(tuple);
            if (least == null || Arrays.compareUnsigned(key, least) < 0) {
                least = key;
            }
        }
        return requireNonNull(least);
    }

    /** The values that the document is sorted by. */
    public BsonArray values(BsonDocument document) {
        BsonArray values = new BsonArray();
        for (BsonValue value :
                Collections.min(tuples(document), Comparator.comparing(this::encode, Arrays::compareUnsigned))) {
            values.add(Values.orNull(value));
        }
        return values;
    }

    private List<@Nullable BsonValue[]> tuples(BsonDocument document) {
        if (wholeId) {
            return List.<@Nullable BsonValue[]>of(new @Nullable BsonValue[] {document.get("_id")});
        }
        return PathTuples.forSort(annotate.apply(document), paths).tuples();
    }

    private byte[] encode(@Nullable BsonValue[] tuple) {
        byte[] key = {};
        for (int i = 0; i < tuple.length; i++) {
            BsonValue value = tuple[i];
            byte[] part = KeyEncoding.encode(Values.orNull(value), context.collation());
            part = fields.get(i).descending() ? KeyEncoding.invert(part) : part;
            key = i == 0 ? part : KeyEncoding.concat(key, part);
        }
        return key;
    }

    private enum SortError implements Coded {
        TOO_MANY_FIELDS(13103),
        NOT_A_NUMBER(15974),
        NOT_A_DIRECTION(15975),
        NOT_META(17312),
        UNKNOWN_META(31138);

        private final int code;

        SortError(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
