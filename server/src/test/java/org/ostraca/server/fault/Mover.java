package org.ostraca.server.fault;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.server.fault.workload.History;
import org.ostraca.server.fault.workload.Workload;

/** Moves the workloads' data as an operator would, repeating each command that a fault cuts off. */
final class Mover {
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final MongoDatabase admin;
    private final List<String> collections;
    private final Random random;
    private final Consumer<String> done;

    /** The consumer is told each command that has completed. */
    Mover(MongoClient client, List<String> collections, Random random, Consumer<String> done) {
        admin = client.getDatabase("admin");
        this.collections = collections;
        this.random = random;
        this.done = done;
    }

    void make(Move move) {
        String collection = pick(collections);
        Document key = new Document(pick(Workload.SHARD_KEYS), "hashed");
        switch (move) {
            case RESHARD ->
                run(new Document("reshardCollection", collection)
                        .append("key", key)
                        .append("forceRedistribution", true));
            case MOVE_COLLECTION -> {
                unshard(collection);
                run(new Document("moveCollection", collection).append("toShard", pick(shards())));
                run(new Document("shardCollection", collection).append("key", key));
            }
            case REPLACE_SHARD -> replaceShard();
        }
    }

    private void unshard(String collection) {
        Document command = new Document("unshardCollection", collection);
        AtomicInteger tries = new AtomicInteger();
        complete(command, () -> {
            tries.incrementAndGet();
            try {
                admin.runCommand(command);
            } catch (MongoCommandException e) {
                boolean doneByEarlierTry = tries.get() > 1 && e.getCode() == ErrorCode.NAMESPACE_NOT_SHARDED.code();
                if (!doneByEarlierTry) {
                    throw e;
                }
            }
            return true;
        });
    }

    private void replaceShard() {
        int before = shards().size();
        Document add = new Document("addShard", 1);
        complete(add, () -> shards().size() > before || admin.runCommand(add).containsKey("shardAdded"));
        until("the new shard's share", () -> admin.runCommand(
                        new Document("balancerCollectionStatus", collections.get(0)))
                .getBoolean("balancerCompliant"));
        // A command that was cut off may have added a shard too.
        for (List<String> shards = shards(); shards.size() > before; shards = shards()) {
            String shard = pick(shards);
            Document remove = new Document("removeShard", shard);
            complete(
                    remove,
                    () -> !shards().contains(shard)
                            || admin.runCommand(remove).getString("state").equals("completed"));
        }
    }

    private List<String> shards() {
        List<String> names = new ArrayList<>();
        until(
                "listShards",
                () -> names.addAll(
                        admin.runCommand(new Document("listShards", 1)).getList("shards", Document.class).stream()
                                .map(shard -> shard.getString("_id"))
                                .toList()));
        return names;
    }

    private void run(Document command) {
        complete(command, () -> admin.runCommand(command) != null);
    }

    private void complete(Document command, Callable<Boolean> attempt) {
        until(command.toJson(), attempt);
        done.accept(command.toJson());
    }

    private static void until(String what, Callable<Boolean> attempt) {
        Awaitility.await(what)
                .atMost(PATIENCE)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(500))
                .ignoreExceptionsMatching(failure -> failure instanceof MongoException error
                        && (History.isExplained(error)
                                || error.getCode() == ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.code()))
                .until(attempt);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
