package org.ostraca.index;

import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.index.KeyField.Kind;
import org.ostraca.query.SearchIndex;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.vector.VectorField;

/** The definition of an index. */
public final class IndexSpec implements SearchIndex {
    public static final String ID_INDEX_NAME = "_id_";

    private static final int MAX_INDEXES = 64;
    private static final BsonDocument ID_PATTERN = new BsonDocument("_id", new BsonInt32(1));
    private static final List<String> NOT_FOR_ID =
            List.of("unique", "sparse", "hidden", "partialFilterExpression", "expireAfterSeconds", "background");

    private final BsonDocument options;
    private final List<KeyField> fields;
    private final Collation collation;
    private final boolean isId;
    private final @Nullable Filter partialFilter;
    private final KeyFormat format;
    private final IndexMethod method;

    /** The top-level fields that a document's entries depend on, or null for all. */
    private final @Nullable List<String> inputs;

    private @Nullable String summary;

    private IndexSpec(BsonDocument options) {
        this.options = options;
        this.fields = KeyField.parseAll(options);
        this.collation = Collation.parse(options.getDocument("collation", RawDocument.EMPTY));
        this.isId = BsonOrder.equal(options.get("key"), ID_PATTERN, Collation.SIMPLE);
        this.partialFilter = options.get("partialFilterExpression") instanceof BsonDocument filter
                ? PartialFilters.parse(filter, collation)
                : null;
        this.format = new KeyFormat(fields, collation, !BsonBoolean.FALSE.equals(options.get("enableLargeIndexKeys")));
        this.method = IndexMethod.of(format, options);
        PathSet reads = method.reads()
                .plus(PathSet.of(FieldPath.of("_id")))
                .plus(
                        partialFilter == null
                                ? PathSet.NONE
                                : partialFilter.root().effects().reads());
        this.inputs = reads.isAll() ? null : reads.fields();
    }

    /** Reads one entry of {@code createIndexes}. To read what {@link #toDocument} wrote, pass the simple collation. */
    public static IndexSpec parse(BsonDocument spec, Collation collectionDefault) {
        IndexSpec index = new IndexSpec(IndexOptions.normalize(spec, collectionDefault));
        index.checkIdRules();
        index.checkCombinations();
        return index.isId ? id(index.collation) : index;
    }

    public static BsonDocument withoutUnknownOptions(BsonDocument spec) {
        BsonDocument known = spec.clone();
        known.keySet().removeIf(option -> !IndexOptions.isKnown(option));
        return known;
    }

    /** The index that every collection has. */
    public static IndexSpec id(Collation collation) {
        BsonDocument spec = new BsonDocument("key", ID_PATTERN).append("name", new BsonString(ID_INDEX_NAME));
        return new IndexSpec(IndexOptions.normalize(spec, collation));
    }

    private void checkIdRules() {
        if (isId) {
            for (String option : NOT_FOR_ID) {
                if (options.containsKey(option)) {
                    throw ErrorCode.INVALID_INDEX_SPECIFICATION_OPTION.error("The _id index cannot have " + option);
                }
            }
        } else if (name().equals(ID_INDEX_NAME)) {
            throw ErrorCode.BAD_VALUE.error("Only the index on {_id: 1} can be named " + ID_INDEX_NAME);
        } else if (keyPattern().keySet().equals(ID_PATTERN.keySet()) && has(Kind.ORDERED)) {
            throw ErrorCode.BAD_VALUE.error("The index on _id is {_id: 1}, which also serves a descending sort");
        }
    }

    private void checkCombinations() {
        if (unique() && has(Kind.HASHED)) {
            throw IndexError.UNIQUE_HASHED.error("A hashed index cannot be unique: index the field with 1");
        }
        if (sparse() && partialFilter != null) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index is sparse or partial, not both");
        }
        if (expireAfterSeconds() != null && fields.size() > 1) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index with expireAfterSeconds has only one field");
        }
        if (has(Kind.WILDCARD) && (unique() || sparse() || expireAfterSeconds() != null)) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("A wildcard index cannot be unique or sparse, or expire");
        }
        if ((has(Kind.PLANE) || has(Kind.TEXT)) && !collation.isSimple()) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("A 2d or text index needs the collation {locale: 'simple'}");
        }
        if (options.getInt32("v").getValue() == 1 && (has(Kind.WILDCARD) || !collation.isSimple())) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index with a wildcard or a collation needs v: 2");
        }
    }

    private boolean has(Kind kind) {
        return fields.stream().anyMatch(field -> field.kind() == kind);
    }

    /** As {@code listIndexes} shows it. */
    public BsonDocument toDocument() {
        return options.clone();
    }

    @Override
    public String name() {
        return options.getString("name").getValue();
    }

    public BsonDocument keyPattern() {
        return options.getDocument("key");
    }

    /** The key pattern as MongoDB's {@code planSummary} has it. Every query asks, so it is kept. */
    public String summary() {
        String known = summary;
        if (known == null) {
            known = keyPattern().entrySet().stream()
                    .map(field -> field.getKey() + ": " + Values.show(field.getValue()))
                    .collect(Collectors.joining(", ", "IXSCAN { ", " }"));
            summary = known;
        }
        return known;
    }

    public boolean isId() {
        return isId;
    }

    public boolean unique() {
        return isId || BsonBoolean.TRUE.equals(options.get("unique"));
    }

    /** Whether writes may add no duplicate, though the index may hold some from before. */
    public boolean refusesDuplicates() {
        return unique() || options.containsKey("prepareUnique");
    }

    public boolean sparse() {
        return BsonBoolean.TRUE.equals(options.get("sparse"));
    }

    @Override
    public boolean hidden() {
        return options.containsKey("hidden");
    }

    public Collation collation() {
        return collation;
    }

    /** A text index may have the option, but it holds no dates. */
    public @Nullable Long expireAfterSeconds() {
        return !has(Kind.TEXT) && options.get("expireAfterSeconds") instanceof BsonNumber seconds
                ? seconds.longValue()
                : null;
    }

    public @Nullable Filter partialFilter() {
        return partialFilter;
    }

    /** The keys of a document that a partial filter would admit. */
    public IndexKeys keysIfAdmitted(BsonDocument document) {
        return method.keys(document);
    }

    /** Whether it is plain to see that a partial filter leaves out no match of the query. */
    public boolean admitsAll(Filter query) {
        return partialFilter == null || PartialFilters.implies(query.root(), partialFilter.root(), collation());
    }

    /** Whether the key pattern is this one, whatever the numeric types of its directions. */
    public boolean hasKeyPattern(BsonDocument pattern) {
        return BsonOrder.equal(keyPattern(), pattern, Collation.SIMPLE);
    }

    /** The width of the plane that a 2d index covers. */
    public double planeWidth() {
        return KeyField.planeMax(options) - KeyField.planeMin(options);
    }

    /** Whether the keys are the values of the fields, and not paths, cells or terms. */
    public boolean isOrdered() {
        return method instanceof OrderedMethod;
    }

    /** Null unless this is a text index. */
    @Override
    public @Nullable TextFields textFields() {
        return method.textFields();
    }

    /** The first field that is 2d, if on the plane, or else 2dsphere. Null if there is none. */
    @Override
    public @Nullable FieldPath placeField(boolean onPlane) {
        return fields.stream()
                .filter(field -> field.kind() == (onPlane ? Kind.PLANE : Kind.SPHERE))
                .map(KeyField::path)
                .findFirst()
                .orElse(null);
    }

    List<KeyField> fields() {
        return fields;
    }

    /** Whether it cannot be read from end to end, even with a hint. */
    public boolean needsCondition() {
        return has(Kind.WILDCARD) || has(Kind.VECTOR);
    }

    IndexMethod method() {
        return method;
    }

    public TypeBits typeBits() {
        return method.typeBits();
    }

    /** What each of the document's entries carries besides its key. */
    public byte[] payload(RawDocument document) {
        return method.payload(document);
    }

    /** Null unless this is a vector index. */
    public @Nullable VectorOptions vectors() {
        return method instanceof VectorMethod vectors ? vectors.options() : null;
    }

    @Override
    public List<VectorField> vectorFields() {
        return method instanceof VectorMethod vectors ? vectors.options().fields() : List.of();
    }

    @Override
    public boolean isSearchIndex() {
        return options.containsKey(VectorOptions.ATLAS);
    }

    private @Nullable WildcardPaths wildcard() {
        return method instanceof WildcardMethod wildcard ? wildcard.paths() : null;
    }

    /** True if this index is there already, false if it can be added. Throws if it is neither. */
    public boolean existsAmong(List<IndexSpec> existing) {
        for (IndexSpec other : existing) {
            if (name().equals(other.name())) {
                checkSameAs(other);
                return true;
            }
        }
        for (IndexSpec other : existing) {
            if (has(Kind.TEXT) && other.has(Kind.TEXT)) {
                throw ErrorCode.INDEX_OPTIONS_CONFLICT.error(
                        "A collection has one text index, and this one has '" + other.name() + "'");
            }
            if (!isSearchIndex() && holdsSameKeysAs(other)) {
                throw ErrorCode.INDEX_OPTIONS_CONFLICT.error(
                        "Index already exists with a different name: " + other.name());
            }
        }
        if (existing.size() >= MAX_INDEXES) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("A collection has at most " + MAX_INDEXES + " indexes");
        }
        return false;
    }

    private void checkSameAs(IndexSpec other) {
        if (isId && !collation.equals(other.collation)) {
            throw ErrorCode.BAD_VALUE.error("The _id index has the collation of its collection");
        }
        if (!holdsSameKeysAs(other)) {
            throw ErrorCode.INDEX_KEY_SPECS_CONFLICT.error(
                    "An existing index has the same name as the requested index: " + other);
        }
        if (hidden() != other.hidden()
                || !Objects.equals(expireAfterSeconds(), other.expireAfterSeconds())
                || !Objects.equals(options.get("min"), other.options.get("min"))
                || !Objects.equals(options.get("max"), other.options.get("max"))
                || !Objects.equals(vectors(), other.vectors())
                || !Objects.equals(options.get(VectorOptions.ATLAS), other.options.get(VectorOptions.ATLAS))
                || TextOptions.OPTIONS.stream()
                        .anyMatch(name -> !Objects.equals(options.get(name), other.options.get(name)))
                || format.allowsLargeKeys() != other.format.allowsLargeKeys()) {
            throw ErrorCode.INDEX_OPTIONS_CONFLICT.error("This index exists with other options: " + other);
        }
    }

    private boolean holdsSameKeysAs(IndexSpec other) {
        return hasKeyPattern(other.keyPattern())
                && unique() == other.unique()
                && sparse() == other.sparse()
                && collation.equals(other.collation)
                && Objects.equals(wildcard(), other.wildcard())
                && PartialFilters.areEquivalent(partialFilter, other.partialFilter);
    }

    /** The document's keys. Throws if the index cannot hold the document. */
    public IndexKeys keys(BsonDocument document) {
        return partialFilter == null || partialFilter.matches(document) ? method.keys(document) : IndexKeys.NONE;
    }

    /** False only if its entries depend on none of these top-level fields. */
    public boolean readsAny(Predicate<String> fields) {
        if (inputs == null) {
            return true;
        }
        for (String input : inputs) {
            if (fields.test(input)) {
                return true;
            }
        }
        return false;
    }

    /** Whether {@link #keys} takes the document without an error. */
    public boolean canHold(BsonDocument document) {
        try {
            keys(document);
            return true;
        } catch (OstracaException cannotBeIndexed) {
            return false;
        }
    }

    /** The values behind one of the document's keys in a unique index, by field. */
    public BsonDocument keyValue(BsonDocument document, byte[] key) {
        return format.keyValue(method.tuples(document), key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof IndexSpec that && options.equals(that.options) && hasKeyPattern(that.keyPattern());
    }

    @Override
    public int hashCode() {
        return name().hashCode();
    }

    @Override
    public String toString() {
        return options.toJson();
    }
}
