package org.ostraca.router.write;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.query.QueryContext;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/**
 * Runs the statements of one write command. Those that their shard key places go to their shards in groups, side by
 * side, which in an ordered command takes {@link OrderedWindows}. Any other runs alone, in its turn.
 */
public final class BatchWrite {
    private static final int GROUP_BYTES = 1536 * 1024;

    /** The least that a statement counts for, which bounds the time that a group takes on a shard's writer. */
    private static final int STATEMENT_BYTES = 512;

    private final Cluster cluster;
    private final WriteOptions options;
    private final Refusals refusals;
    private final OrderedWindows windows;
    private final NavigableMap<Integer, Statement> pending = new TreeMap<>();
    private final NavigableMap<Integer, Result> results = new TreeMap<>();

    /** Upserts whose new document turned out to belong elsewhere than their filter said. */
    private final Set<Integer> misplaced = new HashSet<>();

    /** Inserts whose {@code _id} is the router's. A time series stores them without it. */
    private final Set<Integer> unnamed = new HashSet<>();

    /** Of the route of the present step. */
    private CollectionKind kind = CollectionKind.PLAIN;

    private record Placed(String shard, Statement statement) {}

    private record Reply(
            List<Statement> sent,
            List<Result> results,
            @Nullable OstracaException error) {}

    public BatchWrite(Cluster cluster, WriteOptions options) {
        this.cluster = cluster;
        this.options = options;
        refusals = new Refusals(cluster, options.namespace(), options.operation());
        windows = new OrderedWindows(cluster, options);
    }

    /** Adds the next statement. If making it throws, that is its result. */
    public BatchWrite add(int id, Supplier<Statement> statement) {
        if (!options.ordered() || results.isEmpty()) {
            try {
                pending.put(id, statement.get());
            } catch (OstracaException e) {
                results.put(id, Result.failed(id, e));
            }
        }
        return this;
    }

    /** Adds an insert. The function gives the document its {@code _id}, and checks it. */
    public BatchWrite addInsert(int id, RawDocument given, UnaryOperator<RawDocument> prepare) {
        if (!given.containsKey("_id")) {
            unnamed.add(id);
        }
        return add(id, () -> new Statement.Insert(id, prepare.apply(given)));
    }

    public BatchWrite addModification(int id, Supplier<Statement.Modification> given) {
        return add(id, () -> {
            Statement.Modification modification = given.get();
            if (modification.multi() && options.retry() != null) {
                throw ErrorCode.INVALID_OPTIONS.error(
                        "A write to many documents cannot be retryable: leave out txnNumber");
            }
            return modify(id, modification);
        });
    }

    /** An update or delete that is not placed yet. */
    private static Statement modify(int id, Statement.Modification modification) {
        return new Statement.Modify(id, modification, Statement.Reach.of(new Scope(List.of(), List.of())));
    }

    /** The results in the statements' order. An ordered command has none after its first error. */
    public CompletableFuture<List<Result>> run() {
        return Futures.repeat(() -> pending.isEmpty()
                        ? completedFuture(false)
                        : cluster.route(options.namespace(), options.operation())
                                .thenCompose(route -> route.isPresent() ? step(route.get()) : withoutCollection())
                                .thenApply(stepped -> true))
                .thenApply(done -> List.copyOf(results.values()));
    }

    /** Ends the leading statements that would insert nothing, all at once. Any other makes the collection. */
    private CompletableFuture<Void> withoutCollection() {
        List<Integer> idle = new ArrayList<>();
        for (Statement statement : pending.values()) {
            if (!(statement instanceof Statement.Modify modify) || idle.size() == GROUP_BYTES / STATEMENT_BYTES) {
                break;
            }
            try {
                QueryContext context = options.context(null, modify.modification());
                modify.modification().parseUpdate(context);
                modify.modification().prepareQuery(context);
            } catch (OstracaException e) {
                if (!idle.isEmpty()) {
                    break;
                }
                fail(statement, e);
                return completedFuture(null);
            }
            if (modify.modification().upsert()) {
                break;
            }
            idle.add(statement.id());
        }
        if (idle.isEmpty() && pending.firstEntry().getValue() instanceof Statement.Call) {
            throw options.namespace().notFound();
        }
        return idle.isEmpty()
                ? options.createCollection(cluster).thenAccept(created -> {})
                : refusals.retried(() ->
                                cluster.topology().thenCompose(topology -> options.forgo(cluster, topology, idle)))
                        .thenAccept(ended -> ended.forEach(this::finish));
    }

    private CompletableFuture<Void> step(Route route) {
        options.operation().deadline().check();
        try {
            route.collection().writable();
            if (options.operation().scriptsRefused()
                    && !route.collection().routines().isEmpty()) {
                throw Evaluation.scriptingIsOff();
            }
        } catch (OstracaException readOnly) {
            // No shard would say that the cached route is stale, so only the catalog can confirm it.
            return cluster.lookup(options.namespace()).thenAccept(current -> {
                if (current.filter(found -> found.collection().version()
                                == route.collection().version())
                        .isPresent()) {
                    List.copyOf(pending.values()).forEach(statement -> fail(statement, readOnly));
                }
            });
        }
        kind = route.collection().kind();
        Map<String, List<Statement>> window = pending.size() > 1
                        && route.collection().isSharded()
                        && route.collection().routines().isEmpty()
                ? window(route)
                : Map.of();
        if (!window.isEmpty()) {
            return windows.run(route, window).handle((done, failure) -> {
                if (failure == null) {
                    done.forEach(this::finish);
                } else {
                    fail(pending.firstEntry().getValue(), OstracaException.from(failure));
                }
                return null;
            });
        }
        Map<String, List<Statement>> groups = new HashMap<>();
        Map<String, Integer> bytes = new HashMap<>();
        for (Statement statement : pending.values()) {
            Placed placed = place(route, statement);
            if (placed == null || (options.ordered() && !groups.isEmpty() && !groups.containsKey(placed.shard))) {
                break;
            }
            groups.computeIfAbsent(placed.shard, shard -> new ArrayList<>()).add(placed.statement);
            if (bytes.merge(placed.shard, weight(statement), Integer::sum) >= GROUP_BYTES) {
                break;
            }
        }
        if (groups.isEmpty()) {
            return runAlone((Statement.Modify) pending.firstEntry().getValue());
        }
        List<CompletableFuture<Reply>> replies = new ArrayList<>();
        groups.forEach((shard, statements) -> replies.add(options.send(cluster, route, shard, statements)
                .handle((reply, failure) -> failure == null
                        ? new Reply(statements, reply, null)
                        : new Reply(statements, List.of(), OstracaException.from(failure)))));
        return Futures.all(replies).thenCompose(this::take);
    }

    /** The next statements by shard, or none if they had better go to one shard after the other. */
    private Map<String, List<Statement>> window(Route route) {
        Map<String, List<Statement>> groups = new HashMap<>();
        Map<String, Integer> bytes = new HashMap<>();
        String last = null;
        int count = 0;
        int changesOfShard = 0;
        for (Statement statement : pending.values()) {
            Placed placed = windows.takes(count++, statement) ? place(route, statement) : null;
            if (placed == null || bytes.merge(placed.shard, weight(statement), Integer::sum) > GROUP_BYTES / 2) {
                break;
            }
            groups.computeIfAbsent(placed.shard, shard -> new ArrayList<>()).add(placed.statement);
            changesOfShard += last == null || last.equals(placed.shard) ? 0 : 1;
            last = placed.shard;
        }
        return windows.isWorthIt(changesOfShard) ? groups : Map.of();
    }

    private int weight(Statement statement) {
        int bytes = statement instanceof Statement.Insert insert
                ? insert.document().byteLength()
                : options.operation().variables().byteLength();
        return Math.max(STATEMENT_BYTES, bytes);
    }

    /** Null if the statement may touch more than one logical shard, or more than one document. */
    private @Nullable Placed place(Route route, Statement statement) {
        try {
            if (statement instanceof Statement.Insert given) {
                Statement.Insert insert = kind instanceof TimeSeries series ? measurement(series, given) : given;
                return new Placed(route.owner(route.collection().placement().tokenOf(insert.document())), insert);
            }
            if (statement instanceof Statement.Call call) {
                return new Placed(route.owner(call.tokenIn(route.collection().placement())), call);
            }
            Statement.Modification modification = ((Statement.Modify) statement).modification();
            if (modification.multi() || misplaced.contains(statement.id())) {
                return null;
            }
            Map<String, Scope> targets = route.targets(modification.filter(), options.context(route, modification));
            Map.Entry<String, Scope> target = targets.entrySet().iterator().next();
            return targets.size() == 1 && target.getValue().onlyToken() != null
                    ? new Placed(
                            target.getKey(),
                            new Statement.Modify(statement.id(), modification, Statement.Reach.of(target.getValue())))
                    : null;
        } catch (OstracaException e) {
            // The route may be stale, so a shard must be the one to say what is wrong with a document.
            return !(statement instanceof Statement.Modify)
                    ? new Placed(route.owners().keySet().iterator().next(), statement)
                    : null;
        }
    }

    private Statement.Insert measurement(TimeSeries series, Statement.Insert insert) {
        RawDocument document = unnamed.contains(insert.id())
                ? BsonOutput.splice(insert.document(), "_id"::equals, RawDocument.EMPTY)
                : insert.document();
        return new Statement.Insert(insert.id(), series.normalized(document));
    }

    private CompletableFuture<Void> take(List<Reply> replies) {
        OstracaException refusal = null;
        for (Reply reply : replies) {
            reply.results.forEach(this::finish);
            OstracaException error = reply.error;
            if (error != null && GroupClient.isRefusal(error)) {
                refusal = error;
            } else if (error != null) {
                reply.sent.forEach(statement -> fail(statement, error));
            }
        }
        return refusal == null ? completedFuture(null) : refusals.waitOut(refusal);
    }

    private CompletableFuture<Void> runAlone(Statement.Modify statement) {
        Statement.Modification modification = statement.modification();
        CompletableFuture<Result> result = modification.multi()
                ? new BroadcastWrite(cluster, options, statement).run()
                : new UnkeyedWrite(cluster, options, statement).run();
        return result.handle((done, failure) -> {
            if (failure != null) {
                fail(statement, OstracaException.from(failure));
            } else if (modification.multi() && modification.upsert() && done.matched() == 0 && done.error() == null) {
                pending.put(statement.id(), modify(statement.id(), modification.single()));
            } else {
                finish(done);
            }
            return null;
        });
    }

    private void fail(Statement statement, OstracaException error) {
        if (pending.containsKey(statement.id())) {
            finish(Result.failed(statement.id(), error));
        }
    }

    private void finish(Result result) {
        refusals.progressed();
        if (result.missed()) {
            misplaced.add(result.id());
            return;
        }
        pending.remove(result.id());
        results.put(result.id(), result);
        if (result.error() != null) {
            OstracaException error = OstracaException.fromDocument(result.error());
            if (options.endsCommand(error)) {
                throw error;
            }
            if (options.ordered() || options.operation().transaction() != null) {
                pending.clear();
                results.tailMap(result.id(), false).clear();
            }
        }
    }

    Env env() {
        return cluster.env();
    }
}
