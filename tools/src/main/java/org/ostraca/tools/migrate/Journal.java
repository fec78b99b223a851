package org.ostraca.tools.migrate;

import static java.util.Objects.requireNonNullElse;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.UpdateOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;

/** How far a migration has come. It is kept in a database of the target, so that any machine can go on with it. */
final class Journal {
    static final String DATABASE = "ostraca_migration";

    /** A run sends a write at most so long after it has asked whether it is still the owner. */
    static final long LEASE_MILLIS = 1_000;

    /** A target that is this slow every time must not stop the migration. */
    private static final int MAX_RENEWALS = 3;

    private static final BsonDocument ONLY = new BsonDocument("_id", new BsonString("run"));

    private final Side target;
    private final MongoCollection<BsonDocument> run;
    private final MongoCollection<BsonDocument> collections;
    private final MongoCollection<BsonDocument> parts;
    private final Namespace changed = new Namespace(DATABASE, "changed");
    private final BsonBinary owner = new BsonBinary(UUID.randomUUID());

    /**
     * A collection that the migration has made, or is about to.
     *
     * @param built what the target has of it
     * @param since the source's time before its copy began
     */
    record Entry(Definition built, long since, Phase phase) {
        Entry in(Phase next) {
            return new Entry(built, since, next);
        }

        Entry with(Definition other) {
            return new Entry(other, since, phase);
        }
    }

    enum Phase {
        MAKING,
        COPYING,
        FOLLOWING
    }

    Journal(Side target) {
        this.target = new Side(target.client(), this::renew);
        MongoDatabase database = target.client().getDatabase(DATABASE);
        run = database.getCollection("run", BsonDocument.class);
        collections = database.getCollection("collections", BsonDocument.class);
        parts = database.getCollection("parts", BsonDocument.class);
    }

    /** The target, for as long as this run is the owner. */
    Side target() {
        return target;
    }

    /** The fields that {@link #save} has been given. */
    BsonDocument state() {
        return requireNonNullElse(run.find(ONLY).first(), new BsonDocument());
    }

    /** Another run then stops before its next write. */
    void takeOver(Doc fields) {
        run.updateOne(
                ONLY, new BsonDocument("$set", fields.add("owner", owner).build()), new UpdateOptions().upsert(true));
    }

    void save(Doc fields) {
        if (run.updateOne(
                                Doc.doc().addAll(ONLY).add("owner", owner).build(),
                                Doc.doc()
                                        .add("$set", fields)
                                        .add("$currentDate", Doc.doc().add("saved", true))
                                        .build())
                        .getMatchedCount()
                == 0) {
            throw new Superseded();
        }
    }

    /** Comes before each write, since another run may have finished meanwhile, and the target be in use. */
    void renew() {
        for (int i = 0; i < MAX_RENEWALS; i++) {
            Deadline asked = new Deadline(SystemEnv.INSTANCE, 0);
            save(Doc.doc().add("owner", owner));
            // An answer that arrives after a freeze says nothing of the present.
            if (asked.elapsedMillis() < LEASE_MILLIS) {
                return;
            }
        }
    }

    /** Another run has taken the migration over. */
    static final class Superseded extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    Map<Namespace, Entry> entries() {
        Map<Namespace, Entry> all = new LinkedHashMap<>();
        for (BsonDocument stored : collections.find().into(new ArrayList<>())) {
            Namespace name = Namespace.parse(stored.getString("_id").getValue());
            all.put(
                    name,
                    new Entry(
                            Definition.of(name, stored.getDocument("built")),
                            stored.getTimestamp("since").getValue(),
                            Phase.valueOf(stored.getString("phase").getValue())));
        }
        return all;
    }

    void put(Entry entry) {
        renew();
        collections.replaceOne(
                named("_id", entry.built.name()),
                Doc.doc()
                        .add("built", entry.built.toDocument())
                        .add("since", new BsonTimestamp(entry.since))
                        .add("phase", entry.phase.name())
                        .build(),
                new ReplaceOptions().upsert(true));
    }

    void forget(Namespace name) {
        renew();
        parts.deleteMany(named("ns", name));
        forgetChanged(name);
        renew();
        collections.deleteOne(named("_id", name));
    }

    private static BsonDocument named(String field, Namespace name) {
        return new BsonDocument(field, new BsonString(name.toString()));
    }

    /** What is left to copy, by number. */
    Map<Integer, Part> parts(Namespace name) {
        Map<Integer, Part> left = new TreeMap<>();
        parts.find(named("ns", name))
                .forEach(stored -> left.put(
                        stored.getInt32("number").getValue(),
                        new Part(
                                stored.getDocument("from", null),
                                stored.getDocument("to", null),
                                stored.getBoolean("natural").getValue())));
        return left;
    }

    /** Null says that it is done. */
    void putPart(Namespace name, int number, @Nullable Part left) {
        renew();
        BsonDocument id = new BsonDocument("_id", new BsonString(number + " " + name));
        if (left == null) {
            parts.deleteOne(id);
        } else {
            parts.replaceOne(
                    id,
                    Doc.doc()
                            .add("ns", name.toString())
                            .add("number", number)
                            .add("from", left.from())
                            .add("to", left.to())
                            .add("natural", left.natural())
                            .build(),
                    new ReplaceOptions().upsert(true));
        }
    }

    /** Remembers documents that have changed while their collection is being copied, in the order of their first changes. */
    void noteChanged(Namespace name, Collection<BsonValue> ids, long time) {
        AtomicInteger order = new AtomicInteger();
        target.insert(
                changed,
                ids.stream()
                        .map(id -> new RawBsonDocument(
                                Doc.doc()
                                        .add(
                                                "_id",
                                                Doc.doc()
                                                        .add("ns", name.toString())
                                                        .add("id", id))
                                        .add("time", new BsonTimestamp(time))
                                        .add("order", order.incrementAndGet())
                                        .build(),
                                new BsonDocumentCodec()))
                        .iterator(),
                stored -> {});
    }

    MongoCursor<BsonValue> changed(Namespace name) {
        return target.collection(changed)
                .find(named("_id.ns", name))
                .sort(BsonDocument.parse("{time: 1, order: 1}"))
                .map(stored -> stored.getDocument("_id").get("id", BsonNull.VALUE))
                .cursor();
    }

    void forgetChanged(Namespace name) {
        target.delete(changed, named("_id.ns", name));
    }
}
