package org.ostraca.query.update;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.StageParser;

/** A parsed update. */
public final class Update {
    private static final String ID = "_id";

    /**
     * What an update made of a document.
     *
     * @param modified whether it is a write, which is counted, validated and logged. As in MongoDB, some leave the bytes
     *     as they were: {@code $inc} on NaN, a {@code $push} that is sliced off again, a replacement without {@code _id}
     * @param replaced whether a change stream reports a replacement, and not an update
     * @param delta where operators wrote, for {@link UpdateDescription}
     */
    public record Outcome(
            RawDocument document,
            boolean modified,
            boolean replaced,
            @Nullable BsonDocument delta) {}

    /** Computes the new document from the old one, whose {@code _id} it must keep. */
    interface Change {
        Outcome apply(BsonDocument current, Filter filter, boolean inserting);

        /** About how many decoded copies of the document it holds at once. Comparing two versions takes two. */
        default int copies() {
            return 2;
        }
    }

    private final Change change;
    private final boolean replacement;

    private Update(Change change, boolean replacement) {
        this.change = change;
        this.replacement = replacement;
    }

    /** Parses a document of operators, a replacement, or an array of pipeline stages. */
    public static Update parse(BsonValue update, List<BsonDocument> arrayFilters, QueryContext context) {
        return parse(update, arrayFilters, context, false);
    }

    /** With {@code keepEmptyTimestamps}, a replacement's {@code Timestamp(0, 0)} does not become the current time. */
    public static Update parse(
            BsonValue update, List<BsonDocument> arrayFilters, QueryContext context, boolean keepEmptyTimestamps) {
        Consumer<BsonDocument> stamp = keepEmptyTimestamps
                ? fields -> {}
                : fields -> StoredDocuments.fillEmptyTimestamps(fields, context.env());
        if (update instanceof BsonArray stages) {
            if (!arrayFilters.isEmpty()) {
                throw ErrorCode.FAILED_TO_PARSE.error("A pipeline update takes no arrayFilters: use $map");
            }
            if (!stages.stream().allMatch(BsonValue::isDocument)) {
                throw ErrorCode.TYPE_MISMATCH.error("Each stage of a pipeline is a document");
            }
            UnaryOperator<BsonDocument> pipeline = StageParser.forUpdate(
                    stages.stream().map(BsonValue::asDocument).toList(), context);
            return new Update(new PipelineUpdate(pipeline, stamp), false);
        }
        if (!(update instanceof BsonDocument document)) {
            throw ErrorCode.FAILED_TO_PARSE.error("An update is a document or an array of stages");
        }
        ArrayFilters filters = ArrayFilters.parse(arrayFilters, context);
        if (!document.isEmpty() && document.getFirstKey().startsWith("$")) {
            return new Update(OperatorUpdate.parse(document, filters, context), false);
        }
        return new Update(new Replacement(document, stamp), true);
    }

    private record Replacement(BsonDocument document, Consumer<BsonDocument> stamp) implements Change {
        @Override
        public Outcome apply(BsonDocument current, Filter filter, boolean inserting) {
            document.keySet().forEach(StoredDocuments::checkTopLevelName);
            RawDocument result = rewrite(current, document, stamp);
            return new Outcome(result, differs(current, document, result), true, null);
        }
    }

    private record PipelineUpdate(UnaryOperator<BsonDocument> pipeline, Consumer<BsonDocument> stamp)
            implements Change {
        @Override
        public Outcome apply(BsonDocument current, Filter filter, boolean inserting) {
            RawDocument given = RawDocument.of(pipeline.apply(current));
            RawDocument result = rewrite(current, given, stamp);
            boolean modified = differs(current, given, result);
            return new Outcome(
                    result,
                    modified,
                    modified && !Difference.between(current, given).isSmallerThan(given),
                    null);
        }
    }

    private static boolean differs(BsonDocument current, BsonDocument given, BsonDocument result) {
        return !Values.identical(current, result) || (!given.isEmpty() && !Values.identical(current, given));
    }

    /** A copy that starts with its own {@code _id}, or else with that of the current document. */
    private static RawDocument rewrite(BsonDocument current, BsonDocument next, Consumer<BsonDocument> stamp) {
        BsonValue id = current.get(ID);
        BsonDocument result = id == null ? new BsonDocument() : new BsonDocument(ID, id);
        result.putAll(next);
        StoredDocuments.checkSameId(
                current, result, (before, after) -> BsonOrder.equal(before, after, Collation.SIMPLE));
        stamp.accept(result);
        return RawDocument.of(result);
    }

    /** About how many decoded copies of a document {@link #apply} holds at once. */
    public int copies() {
        return change.copies();
    }

    public boolean isReplacement() {
        return replacement;
    }

    /** The filter is the one that matched the document, which gives {@code $} its position. */
    public Outcome apply(BsonDocument current, Filter filter) {
        Outcome outcome = change.apply(current, filter, false);
        StoredDocuments.checkDepth(outcome.document());
        return outcome;
    }

    /** The document to insert when nothing matched: what the filter says is equal, then the update. */
    public BsonDocument upsert(Filter filter, Supplier<BsonValue> newId) {
        checkUpsertFilter(filter);
        return StoredDocuments.withValidId(
                change.apply(UpsertSeed.of(filter, replacement), filter, true).document(), newId);
    }

    /** Refuses a filter that an upsert cannot have, which MongoDB does even when a document matches. */
    public static void checkUpsertFilter(Filter filter) {
        if (filter.has(clause -> clause instanceof Clause.Whole whole && whole.term() != null)) {
            throw ErrorCode.QUERY_FEATURE_NOT_ALLOWED.error("The filter of an upsert cannot use $expr");
        }
    }
}
