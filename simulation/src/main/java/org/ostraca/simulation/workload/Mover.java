package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** Moves the workloads' data as an operator would, repeating each command that a fault cuts off. */
public final class Mover implements Runnable {
    private static final Duration PATIENCE = Duration.ofMinutes(4);
    private static final long POLL_MILLIS = 500;
    private static final int PAUSE_MILLIS = 1_500;

    private final Driver driver;
    private final Session session;
    private final List<String> collections;
    private final List<Move> moves;
    private final Consumer<BsonDocument> done;
    private final List<Move> round = new ArrayList<>();

    /** The consumer is told each command that has completed. */
    public Mover(Driver driver, List<Workload> workloads, List<Move> moves, Consumer<BsonDocument> done) {
        this.driver = driver;
        this.moves = moves;
        this.done = done;
        session = driver.patient();
        collections = workloads.stream()
                .flatMap(workload -> workload.collections().stream())
                .toList();
    }

    /** Makes the next move of a shuffled round. */
    @Override
    public void run() {
        if (round.isEmpty()) {
            moves.forEach(move -> round.addAll(Collections.nCopies(move.perRound, move)));
            Collections.shuffle(round, driver.env().random());
        }
        String collection = pick(collections);
        String name = Session.DATABASE + "." + collection;
        Doc key = doc().add(pick(Workload.SHARD_KEYS), "hashed");
        switch (round.remove(0)) {
            case RESHARD ->
                run(
                        "admin",
                        doc().add("reshardCollection", name).add("key", key).add("forceRedistribution", true),
                        null);
            case MOVE_COLLECTION -> {
                run("admin", doc().add("unshardCollection", name), ErrorCode.NAMESPACE_NOT_SHARDED);
                run("admin", doc().add("moveCollection", name).add("toShard", pick(shards())), null);
                run("admin", doc().add("shardCollection", name).add("key", key), null);
            }
            case BUILD_INDEX -> {
                boolean unique = driver.env().random().nextBoolean();
                String field = unique ? "alt" : "k";
                run(Session.DATABASE, Workload.indexCommand(collection, field, unique), null);
                if (driver.env().random().nextBoolean()) {
                    run(
                            Session.DATABASE,
                            doc().add("dropIndexes", collection).add("index", field),
                            ErrorCode.INDEX_NOT_FOUND);
                }
            }
            case REPLACE_SHARD -> replaceShard();
        }
        driver.pause(PAUSE_MILLIS);
    }

    private void replaceShard() {
        int before = shards().size();
        Doc add = doc().add("addShard", 1);
        complete(
                add, () -> shards().size() > before || session.run("admin", add).containsKey("shardAdded"));
        Doc status = doc().add("balancerCollectionStatus", Session.DATABASE + "." + collections.get(0));
        until(status, () -> session.run("admin", status)
                .getBoolean("balancerCompliant")
                .getValue());
        // A command that was cut off may have added a shard too.
        for (List<String> shards = shards(); shards.size() > before; shards = shards()) {
            String shard = pick(shards);
            Doc remove = doc().add("removeShard", shard);
            complete(
                    remove,
                    () -> !shards().contains(shard)
                            || session.run("admin", remove)
                                    .getString("state")
                                    .getValue()
                                    .equals("completed"));
        }
    }

    private List<String> shards() {
        List<String> names = new ArrayList<>();
        Doc list = doc().add("listShards", 1);
        until(
                list,
                () -> names.addAll(session.run("admin", list).getArray("shards").stream()
                        .map(shard -> shard.asDocument().getString("_id").getValue())
                        .toList()));
        return names;
    }

    /** The code is the error of a command that an earlier try has carried out. */
    private void run(String database, Doc command, @Nullable ErrorCode alreadyDone) {
        AtomicInteger tries = new AtomicInteger();
        complete(command, () -> {
            try {
                tries.incrementAndGet();
                session.run(database, command);
            } catch (OstracaException e) {
                if (tries.get() == 1 || alreadyDone == null || !e.is(alreadyDone)) {
                    throw e;
                }
            }
            return true;
        });
    }

    private void complete(Doc command, BooleanSupplier attempt) {
        until(command, attempt);
        done.accept(command.build());
    }

    private void until(Doc command, BooleanSupplier attempt) {
        Backoff patience = new Backoff(driver.env(), PATIENCE);
        String trouble = "";
        while (!patience.exhausted()) {
            try {
                if (attempt.getAsBoolean()) {
                    return;
                }
            } catch (OstracaException e) {
                if (!driver.explains(e) && !e.is(ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS)) {
                    throw new AssertionError(
                            command.build().toJson() + " failed: "
                                    + e.toDocument().toJson(),
                            e);
                }
                trouble = e.getMessage();
            }
            driver.env().sleep(POLL_MILLIS);
        }
        throw new AssertionError(command.build().toJson() + " did not complete. " + trouble);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(driver.env().random().nextInt(choices.size()));
    }
}
