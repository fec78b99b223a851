package org.ostraca.router.shape;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;

/**
 * What the cluster's rules say about one command.
 *
 * @param settings the query settings of its shape
 * @param filter the index filter of its shape, which counts only without index hints in the settings
 */
public record Steering(
        @Nullable BsonDocument settings, @Nullable BsonDocument filter) {
    /** The field of an index filter that names the collection which it ends with. */
    public static final String LINEAGE = "lineage";

    private static final Steering NONE = new Steering(null, null);
    private static final String FILTER_PREFIX = "filter-";

    /** The rules are those of {@code Topology.steering}. */
    public static Steering of(BsonDocument rules, String database, BsonDocument command) {
        QueryShape shape = rules.isEmpty() ? null : QueryShape.of(database, command);
        if (shape == null || !hasOneShape(database, command, shape)) {
            return NONE;
        }
        return new Steering(
                rules.get(shape.hash()) instanceof BsonDocument rule ? rule.getDocument("settings") : null,
                rules.getDocument(filterKey(shape), null));
    }

    private static boolean hasOneShape(String database, BsonDocument command, QueryShape first) {
        String name = command.getFirstKey();
        List<BsonDocument> statements = QueryShape.searches(name, command);
        return statements.stream()
                .skip(1)
                .allMatch(statement -> first.equals(QueryShape.of(
                        database,
                        new BsonDocument(name, command.get(name))
                                .append(name + "s", new BsonArray(List.of(statement))))));
    }

    /** Query settings are kept under their shape's hash. */
    public static String filterKey(QueryShape shape) {
        return FILTER_PREFIX + shape.search().hash();
    }

    public static boolean isFilterKey(String key) {
        return key.startsWith(FILTER_PREFIX);
    }

    public void checkAccepted() {
        if (settings != null && settings.getBoolean("reject", BsonBoolean.FALSE).getValue()) {
            throw ErrorCode.QUERY_REJECTED_BY_SETTINGS.error("Query rejected by admin query settings");
        }
    }

    public boolean filters(CollectionDefinition collection) {
        return filter != null
                && filter.getInt64(LINEAGE).getValue() == collection.lineage()
                && !allowedIndexes().containsKey(collection.namespace().toString());
    }

    /** In the form of {@code Evaluation.steering}. */
    public BsonDocument allowedIndexes() {
        if (settings == null && filter == null) {
            return RawDocument.EMPTY;
        }
        BsonDocument allowed = new BsonDocument();
        for (BsonValue hint : settings == null ? new BsonArray() : settings.getArray("indexHints", new BsonArray())) {
            BsonDocument names = hint.asDocument().getDocument("ns");
            allowed.put(
                    names.getString("db").getValue() + "."
                            + names.getString("coll").getValue(),
                    hint.asDocument().getArray("allowedIndexes"));
        }
        if (filter != null) {
            allowed.put(Long.toString(filter.getInt64(LINEAGE).getValue()), filter.getArray("indexes"));
        }
        return allowed;
    }
}
