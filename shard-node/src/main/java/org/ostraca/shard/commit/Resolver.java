package org.ostraca.shard.commit;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** Settles, unasked, the transactions whose driver has gone quiet. What fails is due again at the next run. */
public final class Resolver {
    /** A driver that is alive finishes a prepared transaction within milliseconds. */
    private static final long IN_DOUBT_MILLIS = 2_000;

    private static final int DECISIONS_PER_RUN = 10_000;

    private final VersionedStore store;
    private final Commits commits;
    private final ClusterClient cluster;
    private final Set<TransactionId> asking = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean telling = new AtomicBoolean();

    public Resolver(VersionedStore store, Commits commits, ClusterClient cluster) {
        this.store = store;
        this.commits = commits;
        this.cluster = cluster;
    }

    public void run() {
        TransactionTable table = commits.table();
        for (LocalTransaction expired : table.age()) {
            commits.writer().perform(draft -> {
                if (expired.equals(table.find(expired.ref().id()))) {
                    table.end(expired);
                }
            });
        }
        table.inDoubt().stream()
                .filter(doubt -> doubt.age().elapsedMillis() > IN_DOUBT_MILLIS)
                .forEach(doubt -> ask(doubt.record()));
        if (telling.compareAndSet(false, true)) {
            Futures.attempt(this::tell).whenComplete((told, failure) -> telling.set(false));
        }
    }

    private void ask(LocalTransaction.Prepared prepared) {
        TransactionId id = prepared.ref().id();
        if (asking.add(id)) {
            cluster.env().reached(RarePath.PREPARED_RESOLVED);
            cluster.ask(prepared.decisionShard(), new TransactionRequest.Resolve(id, false))
                    .thenCompose(time -> commits.finish(new TransactionRequest.Ending(id, time.value())))
                    .whenComplete((finished, failure) -> asking.remove(id));
        }
    }

    /** Makes sure that the prepared shards and the catalog have this shard's commits, and then forgets them. */
    private CompletableFuture<List<Done>> tell() {
        List<Commits.Decision> decisions = new ArrayList<>();
        try (EngineCursor stored = store.scanPlain(new byte[] {Keys.DECISION}, new byte[] {Keys.DECISION + 1})) {
            while (decisions.size() < DECISIONS_PER_RUN && stored.next()) {
                decisions.add(Records.fromBytes(stored.value(), Commits.Decision.class));
            }
        }
        List<CompletableFuture<Done>> forgotten = new ArrayList<>();
        decisions.stream()
                .collect(Collectors.groupingBy(
                        decision -> new Audience(new TreeSet<>(decision.prepared()), decision.created()),
                        Collectors.mapping(Commits.Decision::ending, Collectors.toList())))
                .forEach((audience, endings) ->
                        forgotten.add(tell(audience, endings).thenCompose(told -> forget(endings))));
        return Futures.all(forgotten);
    }

    private record Audience(Set<String> shards, List<Namespace> created) {}

    /** The catalog answers a look-up only once the commit that made the collection is settled. */
    private CompletableFuture<Void> tell(Audience audience, List<TransactionRequest.Ending> endings) {
        List<CompletableFuture<?>> answers = new ArrayList<>();
        audience.shards.forEach(shard -> answers.add(cluster.ask(shard, new TransactionRequest.Finish(endings))));
        audience.created.forEach(name -> answers.add(cluster.lookup(name, null)));
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Done> forget(List<TransactionRequest.Ending> endings) {
        return commits.writer()
                .perform(draft -> endings.forEach(
                        ending -> draft.changes().deletePlain(Commits.key(Keys.DECISION, ending.id()))));
    }
}
