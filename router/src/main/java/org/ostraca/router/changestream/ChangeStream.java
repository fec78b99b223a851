package org.ostraca.router.changestream;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.MergedLog;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.StageParser;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.read.Reads;
import org.ostraca.router.read.Results;
import org.ostraca.router.routing.Operation;

/** One client's change stream: the merged log, through the client's stages, cut into batches. */
public final class ChangeStream implements Results {
    /** Keeps a stream that waits on a busy cluster from reading at every write to other collections. */
    private static final long PAUSE_MILLIS = 2;

    /** A first batch does not wait, but it reads through events that the stages drop for this long. */
    private static final long LEAST_SEARCH_MILLIS = 200;

    private static final String ID = "_id";
    private static final String TYPE = "operationType";
    private static final Set<String> ENDING = Set.of("drop", "rename", "dropDatabase");

    private final Reads reads;
    private final Operation operation;
    private final WatchOptions options;
    private final MergedLog log;
    private final Pipeline pipeline;
    private final Deque<BsonDocument> ready = new ArrayDeque<>();
    private final Reservation memory;
    private volatile BsonDocument given;
    private volatile long waitMillis;
    private volatile boolean opened;
    private volatile boolean ended;
    private @Nullable ResumeToken invalidation;

    public ChangeStream(Reads reads, Operation operation, WatchOptions options, Topology topology) {
        this.reads = reads;
        this.operation = operation;
        this.options = options;
        memory = new Reservation("The change stream", operation.workspace());
        log = new MergedLog(
                reads.cluster().client(),
                reads.cluster().clock(),
                new MergedLog.Wanted(
                        options.watched(), options.beforeImages(), options.after() == WatchOptions.After.POST_IMAGE),
                options.start(),
                topology);
        ParseCache parsed = new ParseCache(operation.context(null));
        pipeline = new Pipeline(new StageParser(parsed).parse(options.stages()), parsed, Environment.NONE);
        given = options.start().toDocument();
    }

    @Override
    public boolean waitUpTo(long millis) {
        waitMillis = millis;
        opened = true;
        return true;
    }

    @Override
    public CompletableFuture<List<RawDocument>> next(int count) {
        Deadline clock = new Deadline(operation.env(), 0);
        List<RawDocument> batch = new ArrayList<>();
        return Futures.repeat(() -> {
                    operation.deadline().check();
                    return log.fill().exceptionally(this::notUpToDate).thenCompose(upToDate -> reads.pool()
                            .submit(() -> take(batch, count))
                            .thenCompose(satisfied -> {
                                long left = waitMillis - clock.elapsedMillis();
                                if (satisfied
                                        || (left <= 0 && (upToDate || clock.elapsedMillis() > LEAST_SEARCH_MILLIS))) {
                                    return completedFuture(false);
                                }
                                return upToDate
                                        ? operation
                                                .env()
                                                .delay(PAUSE_MILLIS)
                                                .thenCompose(paused -> log.awaitWrite(left))
                                                .thenApply(woken -> true)
                                        : completedFuture(true);
                            }));
                })
                .thenApply(done -> batch)
                .exceptionallyCompose(failure -> failedFuture(resumable(OstracaException.from(failure))));
    }

    /**
     * A shard that waits for a prepared transaction is asked again. One without a leader fails any batch but the first,
     * since a driver resumes after those, and gives up when it cannot open the stream.
     */
    private boolean notUpToDate(Throwable failure) {
        OstracaException error = OstracaException.from(failure);
        if (GroupClient.isRefusal(error) || (GroupClient.isTransient(error) && !opened)) {
            return false;
        }
        throw error;
    }

    private static OstracaException resumable(OstracaException error) {
        return GroupClient.isTransient(error)
                ? error.with("errorLabels", Doc.strings(List.of("ResumableChangeStreamError")))
                : error;
    }

    /** Returns whether the batch needs no more. */
    private synchronized boolean take(List<RawDocument> batch, int count) {
        long bytes = 0;
        int maxBytes = Math.min(
                BsonLimits.MAX_DOCUMENT_BYTES / 2,
                operation.workspace().batchBytes(reads.pool().load()));
        while (batch.size() < count && hasReady()) {
            RawDocument event = RawDocument.of(ready.element());
            bytes += event.byteLength();
            if (bytes > maxBytes && !batch.isEmpty()) {
                break;
            }
            batch.add(event);
            given = ready.remove().getDocument(ID);
        }
        if (ready.isEmpty()) {
            given = requireNonNullElse(invalidation, log.position()).toDocument();
            ended = invalidation != null;
        }
        return !batch.isEmpty() || count == 0 || ended;
    }

    private boolean hasReady() {
        while (ready.isEmpty() && invalidation == null) {
            operation.deadline().check();
            MergedLog.Entry entry = log.poll();
            if (entry == null) {
                break;
            }
            admit(entry);
        }
        return !ready.isEmpty();
    }

    private void admit(MergedLog.Entry entry) {
        BsonDocument fields = entry.fields().unpack();
        String type = fields.getString(TYPE).getValue();
        boolean ofCollection = options.watched().collection() != null;
        if (type.equals("update") && options.after() == WatchOptions.After.CURRENT) {
            fields.put("fullDocument", lookUp(fields));
        }
        if ((entry.token().compareTo(options.start()) > 0 || isResumedWithin(entry.token()))
                && !(ofCollection && type.equals("dropDatabase"))) {
            offer(entry.token(), fields);
        }
        if (entry.token().kind() == ResumeToken.Kind.ANNOUNCEMENT
                && ((ofCollection && ENDING.contains(type))
                        || (options.watched().database() != null && type.equals("dropDatabase")))) {
            ResumeToken last = entry.token().as(ResumeToken.Kind.INVALIDATION);
            invalidation = last;
            offer(
                    last,
                    Doc.doc()
                            .add(TYPE, "invalidate")
                            .add("clusterTime", fields.get("clusterTime"))
                            .add("wallTime", fields.get("wallTime"))
                            .build());
        }
    }

    private void offer(ResumeToken token, BsonDocument fields) {
        BsonDocument id = token.toDocument();
        for (BsonDocument result : pipeline.run(DocumentStream.of(
                        List.of(Doc.doc().add(ID, id).addAll(fields).build())))
                .toList()) {
            if (!id.equals(result.get(ID))) {
                throw ErrorCode.CHANGE_STREAM_FATAL_ERROR.error(
                        "The stages changed an event's _id, which is its resume token: leave it as it is");
            }
            List<BsonDocument> fragments =
                    options.splitsLargeEvents() ? EventFragments.of(token, RawDocument.of(result)) : List.of(result);
            ready.addAll(fragments.subList(
                    isResumedWithin(token) ? Math.min(options.start().fragment(), fragments.size()) : 0,
                    fragments.size()));
        }
    }

    private boolean isResumedWithin(ResumeToken event) {
        return options.start().fragment() > 0 && event.compareTo(options.start()) == 0;
    }

    private BsonValue lookUp(BsonDocument event) {
        BsonDocument name = event.getDocument("ns");
        BsonDocument filter = new BsonDocument();
        event.getDocument("documentKey").forEach((path, value) -> filter.put(path, new BsonDocument("$eq", value)));
        Namespace namespace = new Namespace(
                name.getString("db").getValue(), name.getString("coll").getValue());
        try (Results found = operation
                .env()
                .await(reads.open(
                        namespace,
                        operation.withCollation(null),
                        ReadSpec.of(Query.matching(filter).window(0, 1)),
                        new Reads.FirstBatch(1, true)))) {
            List<RawDocument> documents = operation.env().await(found.next(1));
            return documents.isEmpty() ? BsonNull.VALUE : documents.get(0);
        }
    }

    @Override
    public synchronized void handOver() {
        memory.reset(log.bufferedBytes()
                + ready.stream().mapToLong(ValueSize::inHeap).sum());
    }

    @Override
    public BsonDocument resumeToken() {
        return given;
    }

    @Override
    public boolean exhausted() {
        return ended;
    }

    @Override
    public void close() {}
}
