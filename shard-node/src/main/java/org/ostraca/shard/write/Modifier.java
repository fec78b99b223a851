package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.query.QueryContext;
import org.ostraca.query.update.Update;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.MeasurementKeys;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.scan.ScanTarget;
import org.ostraca.shard.transaction.LocalTransaction;

/** An update or delete, parsed, and what it does to one document. Used within one decision. */
final class Modifier {
    /** No statement may hold up a shard's other writes for longer than this. */
    static final long MAX_MILLIS_ON_WRITER = 10_000;

    /** A search that takes more steps than this leaves the writer's thread. */
    private static final int SEARCH_STEPS = 256;

    private final Draft draft;
    private final LocalCollection collection;
    private final DocumentWriter documents;
    private final Statement.Modify statement;
    private final Statement.Modification modification;
    private final Deadline deadline;
    private final PreparedQuery query;
    private final @Nullable Update update;
    private final @Nullable Validation validation;
    private final @Nullable LocalTransaction transaction;
    private final boolean mayMove;
    private long stepsLeft = Long.MAX_VALUE;
    private boolean moved;
    private boolean scripted;

    /** What becomes of a document, and what the client gets back. A deletion has no document after it. */
    record Revision(
            @Nullable RawDocument after,
            boolean modified,
            ChangeNote note,
            @Nullable RawDocument image) {}

    /** The document must be looked for off the writer's thread. */
    static final class LongSearch extends RuntimeException {
        private static final long serialVersionUID = 1;

        LongSearch() {
            super(null, null, false, false);
        }
    }

    /** {@code mayMove} allows a change of the shard key, which a statement must run alone for. */
    Modifier(
            Draft draft,
            LocalCollection collection,
            @Nullable Validation validation,
            @Nullable LocalTransaction transaction,
            Statement.Modify statement,
            boolean mayMove) {
        this.transaction = transaction;
        this.mayMove = mayMove;
        this.validation = validation;
        this.draft = draft;
        this.collection = collection;
        this.statement = statement;
        documents = new DocumentWriter(draft, collection, transaction, statement.id());
        modification = statement.modification();
        long limit = modification.evaluation().timeLimitMillis();
        deadline = new Deadline(draft.env(), limit == 0 ? MAX_MILLIS_ON_WRITER : Math.min(limit, MAX_MILLIS_ON_WRITER));
        QueryContext context = modification
                .evaluation()
                .context(draft.env(), collection.collation(), this::step)
                .withDecoding(draft.memory())
                .whenScripted(() -> scripted = true)
                .withIndexes(collection::readyIndexes);
        update = modification.parseUpdate(context);
        query = modification.prepareQuery(context);
        MeasurementUpdates.check(collection, statement, query.filter());
    }

    private void step() {
        if (stepsLeft-- == 0) {
            throw new LongSearch();
        }
        deadline.check();
    }

    /** Finds the statement's document among all that is decided, if that is quick, and changes it. */
    Result searchAndApply() {
        Statement.Reach reach = statement.reach();
        if (reach.pinnedExists()) {
            byte[] locator =
                    collection.locator(requireNonNull(reach.scope().onlyToken()), requireNonNull(reach.pinnedId()));
            DocumentScan.Match pinned = recheck(collection.documentKey(locator), null);
            return pinned == null ? Result.missed(statement.id()) : apply(pinned);
        }
        Tally tally = draft.tally(collection.id());
        ScanTarget target = new ScanTarget(
                draft.env(),
                collection,
                transaction == null ? tally : transaction.adjust(tally),
                reach.scope(),
                draft.viewOf(transaction),
                true);
        stepsLeft = draft.env().stepSize(SEARCH_STEPS);
        DocumentScan scan =
                new DocumentScan(target.steeredBy(statement.modification().evaluation()), query, false, indexes -> {});
        DocumentScan.Match match = scan.first();
        draft.chargeSearch(scan);
        stepsLeft = Long.MAX_VALUE;
        draft.usage(collection.id()).countPlan(scan.plan().indexNames());
        return apply(match);
    }

    /** The document under the key if it matches now. {@code matched} is a version of it that is known to. */
    DocumentScan.@Nullable Match recheck(byte[] key, @Nullable RawDocument matched) {
        byte[] value = draft.viewOf(transaction).get(key);
        if (value == null) {
            return null;
        }
        RawDocument current = new RawDocument(value, 0);
        boolean matches = (matched != null && current.sameBytes(matched))
                || query.filter().matches(current);
        return matches ? new DocumentScan.Match(key, current) : null;
    }

    Result apply(DocumentScan.@Nullable Match match) {
        if (match == null) {
            return update != null && modification.upsert() && !modification.multi()
                    ? upsert(update)
                    : Result.counted(statement.id(), 0, 0);
        }
        RawDocument before = match.document();
        boolean returned = modification.image() != Statement.Image.NONE;
        if (update != null || returned) {
            draft.memory().edit(before, update == null ? 1 : update.copies(), returned);
        }
        Update.Outcome outcome = update == null ? null : update.apply(before, query.filter());
        RawDocument after = outcome == null ? null : outcome.document();
        RawDocument image = image(modification, query, before, after);
        boolean modified = outcome != null && outcome.modified();
        return store(
                match,
                new Revision(
                        after,
                        modified,
                        outcome == null || !modified ? ChangeNote.PLAIN : ChangeNote.of(outcome),
                        image));
    }

    /** Stores what was worked out off this thread. Null if the document has changed since. */
    @Nullable
    Result storeIfUnchanged(DocumentScan.@Nullable Match match, Revision revision) {
        if (match == null) {
            return insertUpserted(requireNonNull(revision.after), revision.image);
        }
        byte[] current = draft.viewOf(transaction).get(match.key());
        if (current == null || !new RawDocument(current, 0).sameBytes(match.document())) {
            return null;
        }
        draft.memory().edit(match.document(), 1, revision.image != null);
        return store(new DocumentScan.Match(match.key(), new RawDocument(current, 0)), revision);
    }

    private Result store(DocumentScan.Match match, Revision revision) {
        RawDocument before = match.document();
        RawDocument after = revision.after;
        if (after == null || revision.modified) {
            validate(before, after);
            // It would come into the part of a write that another shard has yet to do.
            if (after != null
                    && statement.reach().remainders().stream().anyMatch(left -> !left.placement()
                            .tokenOf(before)
                            .equals(left.placement().tokenOf(after)))) {
                throw changesManyKeys();
            }
            if (after != null && collection.measurements() != null) {
                relabel(match, after, revision.note);
            } else if (after != null
                    && collection.definition().isSharded()
                    && !Arrays.equals(documents.keyOf(after), match.key())) {
                move(match, after);
            } else {
                documents.change(match.key(), before, after, revision.note);
            }
        }
        return new Result(statement.id(), 1, revision.modified ? 1 : 0, null, revision.image, null, false);
    }

    private void relabel(DocumentScan.Match match, RawDocument after, ChangeNote note) {
        MeasurementKeys keys = requireNonNull(collection.measurements());
        RawDocument stored = keys.series().normalized(after);
        Token token = collection.definition().placement().tokenOf(stored);
        if (!token.equals(Keys.tokenOf(match.key()))) {
            throw changesManyKeys();
        }
        if (Arrays.equals(match.key(), keys.of(token, stored, MeasurementKeys.serialOf(match.key())))) {
            documents.change(match.key(), match.document(), stored, stored.sameBytes(after) ? note : ChangeNote.PLAIN);
        } else {
            documents.changeSeries(match.key(), match.document(), stored);
        }
    }

    private void move(DocumentScan.Match match, RawDocument after) {
        if (modification.multi() || statement.reach().round() == Statement.Reach.ONE_OF_MANY) {
            throw changesManyKeys();
        }
        if (!mayMove) {
            throw new DocumentWriter.NeedsTransaction();
        }
        documents.move(match.key(), match.document(), after);
        moved = true;
    }

    /** Whether it has JavaScript, and so can only {@link #storeIfUnchanged}. */
    boolean isScripted() {
        return scripted;
    }

    boolean hasMoved() {
        return moved;
    }

    private void validate(@Nullable RawDocument before, @Nullable RawDocument after) {
        if (validation != null && after != null) {
            draft.memory().awaitTurn(after);
            validation.check(before, after);
        }
    }

    private Result upsert(Update change) {
        BsonValue pinned = statement.reach().pinnedId();
        RawDocument document = modification.upserted(
                change,
                query.filter(),
                () -> pinned != null ? pinned : draft.env().newObjectId());
        if (!collection
                .definition()
                .placement()
                .tokenOf(document)
                .equals(statement.reach().scope().onlyToken())) {
            return Result.missed(statement.id());
        }
        return insertUpserted(document, image(modification, query, null, document));
    }

    private Result insertUpserted(RawDocument document, @Nullable RawDocument image) {
        validate(null, document);
        documents.insert(documents.keyOf(document), document);
        return new Result(statement.id(), 0, 0, LocalCollection.idOf(document), image, null, false);
    }

    static @Nullable RawDocument image(
            Statement.Modification modification,
            PreparedQuery query,
            @Nullable RawDocument before,
            @Nullable RawDocument after) {
        RawDocument wanted =
                switch (modification.image()) {
                    case NONE -> null;
                    case BEFORE -> before;
                    case AFTER -> after;
                };
        RawDocument image = wanted == null ? null : RawDocument.of(query.project(wanted));
        if (image != null && image.byteLength() > BsonLimits.MAX_DOCUMENT_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("The document to return is larger than 16 MB");
        }
        return image;
    }

    private static OstracaException changesManyKeys() {
        return ErrorCode.INVALID_OPTIONS.error(
                "An update of many documents cannot change their shard-key values: update them one at a time");
    }
}
