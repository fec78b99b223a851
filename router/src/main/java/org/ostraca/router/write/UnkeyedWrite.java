package org.ostraca.router.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.update.Update;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/**
 * Changes one document without knowing its shard key: asks the shards for a candidate, then has its shard change it if
 * it still matches, and otherwise goes another round.
 *
 * <p>A retry, perhaps on another router, could pick another candidate. So each round's choice is first recorded on the
 * session's home shard, where the first one wins, and the chosen shard records whether the round hit or missed. Every
 * try of the command then walks the same rounds to the same end. That nothing matched is recorded on all shards.
 */
final class UnkeyedWrite {
    /** Each missed round means that another client changed the document first. */
    private static final int MAX_ROUNDS = 10_000;

    private final Cluster cluster;
    private final WriteOptions options;
    private final int id;
    private final Statement.Modification modification;
    private volatile Result result;

    /** The document to change, or the place and {@code _id} of the one to insert; without a token, nothing matched.
     *
     * @param collection in which the token means that; zero in format 1
     */
    public record Choice(@Nullable Token token, @Nullable BsonValue id, boolean exists, long collection) {}

    UnkeyedWrite(Cluster cluster, WriteOptions options, Statement.Modify statement) {
        this.cluster = cluster;
        this.options = options;
        id = statement.id();
        modification = statement.modification();
        result = Result.missed(id);
    }

    CompletableFuture<Result> run() {
        Refusals refusals = new Refusals(cluster, options.namespace(), options.operation());
        AtomicInteger rounds = new AtomicInteger();
        return Futures.repeat(() -> {
                    options.operation().deadline().check();
                    int round = rounds.incrementAndGet();
                    if (round > MAX_ROUNDS) {
                        throw ErrorCode.WRITE_CONFLICT.error(
                                "Other writes kept taking the document: add the shard key to the filter");
                    }
                    refusals.progressed();
                    return refusals.routed(route -> route.isPresent() ? round(route.get(), round) : withoutCollection())
                            .thenApply(outcome -> {
                                result = outcome;
                                return outcome.missed();
                            });
                })
                .thenApply(done -> result);
    }

    /** The collection was dropped meanwhile. */
    private CompletableFuture<Result> withoutCollection() {
        return modification.upsert()
                ? options.createCollection(cluster).thenApply(created -> Result.missed(id))
                : cluster.topology().thenCompose(topology -> options.forgo(cluster, topology, id));
    }

    private CompletableFuture<Result> round(Route route, int round) {
        QueryContext context = options.context(route, modification);
        // Whatever is wrong with the update is found before any shard is asked.
        modification.parseUpdate(context);
        Filter filter = modification.prepareQuery(context).filter();
        CollectionDefinition collection = route.collection();
        List<CompletableFuture<WriteRequest.Candidate>> probes = new ArrayList<>();
        route.targets(modification.filter(), context)
                .forEach((shard, scope) -> probes.add(options.ask(
                                cluster,
                                shard,
                                new WriteRequest.Probe(
                                        collection.id(),
                                        collection.version(),
                                        new Statement.Modify(id, modification, Statement.Reach.of(scope)),
                                        options.retry(),
                                        options.operation().transactionOn(shard)))
                        .thenApply(candidate -> {
                            options.operation().cost().add(shard, candidate.units(), candidate.effort());
                            return candidate;
                        })));
        return Futures.all(probes).thenCompose(candidates -> {
            for (WriteRequest.Candidate candidate : candidates) {
                if (candidate.recorded() != null) {
                    return confirm(route, candidate.recorded());
                }
            }
            List<WriteRequest.Candidate> found = candidates.stream()
                    .filter(candidate -> candidate.token() != null)
                    .toList();
            CompletableFuture<Choice> choice =
                    found.isEmpty() ? withoutMatch(route, filter) : completedFuture(best(route, found));
            // One _id that is on one shard at most leaves a retry nothing else to choose, unless it may insert.
            List<BsonValue> ids = filter.equalities("_id");
            boolean inevitable = ids != null && ids.size() == 1 && found.size() <= 1 && !modification.upsert();
            return (inevitable ? choice : choice.thenCompose(own -> agree(route, round, own)))
                    .thenCompose(agreed -> write(route, round, agreed));
        });
    }

    private static Choice best(Route route, List<WriteRequest.Candidate> found) {
        WriteRequest.Candidate best =
                Collections.min(found, (one, other) -> Arrays.compareUnsigned(one.sortKey(), other.sortKey()));
        return new Choice(best.token(), best.id(), true, route.collection().id());
    }

    private CompletableFuture<Choice> withoutMatch(Route route, Filter filter) {
        if (modification.update() == null || !modification.upsert()) {
            return completedFuture(new Choice(null, null, false, 0));
        }
        Supplier<Choice> place = () -> {
            Update update = requireNonNull(modification.parseUpdate(options.context(route, modification)
                    .withWorkspace(options.operation().workspace())));
            BsonDocument document = modification.upserted(update, filter, cluster.env()::newObjectId);
            return new Choice(
                    route.collection().placement().tokenOf(document),
                    document.get("_id"),
                    false,
                    route.collection().id());
        };
        // A pipeline may run a script.
        return modification.update().isArray() ? cluster.pool().submit(place) : completedFuture(place.get());
    }

    private CompletableFuture<Choice> agree(Route route, int round, Choice choice) {
        TransactionId retry = options.retry();
        if (retry == null) {
            return completedFuture(choice);
        }
        WriteRequest.Choose request = new WriteRequest.Choose(retry, id, round, RawDocument.of(Records.encode(choice)));
        return options.ask(cluster, route.owner(Token.of(retry.session())), request)
                .thenApply(chosen -> Records.decode(chosen.choice(), Choice.class));
    }

    private CompletableFuture<Result> write(Route route, int round, Choice choice) {
        if (choice.token == null) {
            return options.forgo(cluster, route.topology(), id);
        }
        if (Timestamps.isAfter(choice.collection, route.collection().id())) {
            throw ErrorCode.STALE_CONFIG.error("Another try has seen a later copy of the collection");
        }
        if (choice.collection != 0 && choice.collection != route.collection().id()) {
            // That copy takes no more writes, and the probes have found no record that this one applied to it.
            return completedFuture(Result.missed(id));
        }
        Statement.Reach reach = new Statement.Reach(Scope.of(choice.token), round, choice.id, choice.exists, List.of());
        options.operation().deadline().check();
        // No result is not a recorded miss, so it must not end the round.
        return options.send(
                        cluster,
                        route,
                        route.owner(choice.token),
                        List.of(new Statement.Modify(id, modification, reach)))
                .thenCompose(
                        results -> results.isEmpty() ? write(route, round, choice) : confirm(route, results.get(0)));
    }

    /** That nothing matched may have been recorded on some shards only. */
    private CompletableFuture<Result> confirm(Route route, Result result) {
        boolean nothing =
                result.matched() == 0 && result.upsertedId() == null && !result.missed() && result.error() == null;
        return nothing ? options.forgo(cluster, route.topology(), id) : completedFuture(result);
    }
}
