package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonMaxKey;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.GroupClient;

/** Moves the workloads' data as an operator would, repeating each command that a fault cuts off. */
public final class Mover implements Runnable {
    private static final Duration PATIENCE = Duration.ofMinutes(4);
    private static final long POLL_MILLIS = 500;
    private static final String SHARDS = "";
    private static final String ZONE = "pinned";

    /** What a command says if it finds the collection placed or indexed otherwise than the earlier ones left it. */
    private static final List<ErrorCode> OVERTAKEN = List.of(
            ErrorCode.NAMESPACE_NOT_SHARDED,
            ErrorCode.NAMESPACE_NOT_FOUND,
            ErrorCode.ALREADY_INITIALIZED,
            ErrorCode.INDEX_NOT_FOUND,
            ErrorCode.ILLEGAL_OPERATION,
            ErrorCode.BAD_VALUE,
            ErrorCode.SHARD_KEY_NOT_FOUND,
            ErrorCode.ZONE_NOT_FOUND,
            ErrorCode.ZONE_STILL_IN_USE,
            ErrorCode.SHARD_NOT_FOUND);

    private final Driver driver;
    private final Session session;
    private final List<String> collections;
    private final List<Move> moves;
    private final List<Workload> workloads;
    private final Consumer<BsonDocument> done;
    private final List<Move> round = new ArrayList<>();

    /** The collections, and {@link #SHARDS}, of which a change was cut off. It may yet be made, after any later ones. */
    private final Set<String> unsure = new HashSet<>();

    private String subject = SHARDS;

    /** The consumer is told each command that has completed. */
    public Mover(Driver driver, List<Workload> workloads, List<Move> moves, Consumer<BsonDocument> done) {
        this.driver = driver;
        this.moves = moves;
        this.workloads = workloads;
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
        Workload owner = workloads.stream()
                .filter(workload -> workload.collections().contains(collection))
                .findFirst()
                .orElseThrow();
        Doc key = owner.keyOn(pick(Workload.SHARD_KEYS), driver.env().random());
        subject = round.get(0) == Move.REPLACE_SHARD ? SHARDS : collection;
        switch (round.remove(0)) {
            case RESHARD ->
                run(
                        "admin",
                        doc().add("reshardCollection", name).add("key", key).add("forceRedistribution", true));
            case MOVE_COLLECTION -> {
                run("admin", doc().add("unshardCollection", name));
                run("admin", doc().add("moveCollection", name).add("toShard", pick(shards())));
                run("admin", doc().add("shardCollection", name).add("key", key));
            }
            case BUILD_INDEX -> {
                boolean unique = driver.env().random().nextBoolean();
                String field = unique ? "alt" : "k";
                run(Session.DATABASE, Workload.indexCommand(collection, field, unique && owner.takesUniqueIndexes()));
                if (driver.env().random().nextBoolean()) {
                    run(Session.DATABASE, doc().add("dropIndexes", collection).add("index", field));
                }
            }
            case MOVE_RANGE -> changeRange(name);
            case PIN_RANGE -> pinRange(name);
            case REPLACE_SHARD -> replaceShard();
        }
    }

    private void changeRange(String name) {
        BsonDocument bound = pickBound(name);
        if (bound == null) {
            return;
        }
        String shard = pick(shards());
        run(
                "admin",
                switch (driver.env().random().nextInt(5)) {
                    case 0 -> doc().add("mergeAllChunksOnShard", name).add("shard", shard);
                    case 1, 2 -> doc().add("moveRange", name).add("min", bound).add("toShard", shard);
                    default -> doc().add("moveRange", name).add("max", bound).add("toShard", shard);
                });
    }

    private void pinRange(String name) {
        BsonDocument min = pickBound(name);
        if (min == null || !unsure.isEmpty()) {
            return;
        }
        BsonDocument max = new BsonDocument();
        min.keySet().forEach(field -> max.put(field, new BsonMaxKey()));
        String shard = pick(shards());
        run("admin", doc().add("addShardToZone", shard).add("zone", ZONE));
        run(
                "admin",
                doc().add("updateZoneKeyRange", name)
                        .add("min", min)
                        .add("max", max)
                        .add("zone", ZONE));
        Doc status = doc().add("balancerCollectionStatus", name);
        until(status, () -> session.run("admin", status)
                .getBoolean("balancerCompliant")
                .getValue());
        run(
                "admin",
                doc().add("updateZoneKeyRange", name)
                        .add("min", min)
                        .add("max", max)
                        .add("zone", BsonNull.VALUE));
        run("admin", doc().add("removeShardFromZone", shard).add("zone", ZONE));
    }

    /** A place among the workloads' documents, or null unless the collection has a ranged key. */
    private @Nullable BsonDocument pickBound(String name) {
        List<BsonValue> found = new ArrayList<>();
        Doc find = doc().add("find", "collections").add("filter", doc().add("_id", name));
        until(find, () -> {
            found.addAll(session.run("config", find).getDocument("cursor").getArray("firstBatch"));
            return true;
        });
        BsonDocument key =
                found.isEmpty() ? new BsonDocument() : found.get(0).asDocument().getDocument("key");
        if (key.values().stream().allMatch(BsonValue::isString)) {
            return null;
        }
        Random random = driver.env().random();
        BsonDocument document =
                Workload.identity(random.nextInt(1 << random.nextInt(2, 8))).build();
        BsonDocument bound = new BsonDocument();
        key.forEach((field, kind) ->
                bound.put(field, kind.isString() ? new BsonInt64(random.nextLong()) : document.get(field)));
        return bound;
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

    private void run(String database, Doc command) {
        complete(command, () -> !session.run(database, command).isEmpty());
    }

    private void complete(Doc command, BooleanSupplier attempt) {
        if (until(command, attempt)) {
            done.accept(command.build());
        }
    }

    /** Returns false if a command that was cut off has made this one moot. */
    private boolean until(Doc command, BooleanSupplier attempt) {
        Backoff patience = new Backoff(driver.env(), PATIENCE);
        String trouble = "";
        while (!patience.exhausted()) {
            try {
                if (attempt.getAsBoolean()) {
                    return true;
                }
            } catch (OstracaException e) {
                boolean ofZone = e.is(ErrorCode.ZONE_STILL_IN_USE) || e.is(ErrorCode.ILLEGAL_OPERATION);
                if ((ofZone ? !unsure.isEmpty() : unsure.contains(e.is(ErrorCode.SHARD_NOT_FOUND) ? SHARDS : subject))
                        && OVERTAKEN.stream().anyMatch(e::is)) {
                    return false;
                }
                if (GroupClient.isTransient(e)
                        && !Set.of("listShards", "find")
                                .contains(command.build().getFirstKey())) {
                    unsure.add(subject);
                }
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
