package org.ostraca.tools.migrate;

import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoCursor;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;

/** The target's collections, each on its way to being like the source's. One thread calls it. */
final class Mirror implements AutoCloseable {
    private static final int IDS_AT_ONCE = 1_000;
    private static final int ID_BYTES_AT_ONCE = 4 * 1024 * 1024;

    private final SourceCatalog catalog;
    private final Side source;
    private final Side target;
    private final Journal journal;
    private final Builder builder;
    private final Executor pool;
    private final Meter meter;
    private final Map<Namespace, Journal.Entry> entries;
    private final Map<Namespace, Copy> copies = new HashMap<>();

    Mirror(SourceCatalog catalog, Side target, Journal journal, Executor pool, Meter meter) {
        this.catalog = catalog;
        this.target = target;
        this.journal = journal;
        this.pool = pool;
        this.meter = meter;
        source = catalog.source();
        builder = new Builder(target);
        entries = journal.entries();
    }

    boolean knows(Namespace name) {
        return entries.containsKey(name);
    }

    boolean isCopying() {
        return !copies.isEmpty();
    }

    /** Compares the definitions, begins the copies that are needed, and returns the source's. It checks all before it changes any. */
    Map<Namespace, Definition> refresh() {
        // A collection that is dropped or renamed after this time may be in the listing all the same.
        long since = source.time();
        Map<Namespace, Definition> wanted = catalog.read();
        journal.renew();
        wanted.values().stream().filter(each -> !knows(each.name())).forEach(this::checkRoom);
        for (Journal.Entry entry : List.copyOf(entries.values())) {
            Definition now = wanted.get(entry.built().name());
            if (now == null || entry.phase() == Journal.Phase.MAKING || !Builder.fits(entry.built(), now)) {
                discard(entry.built().name());
            }
        }
        for (Definition each : wanted.values()) {
            if (each.isGlobalIndex()) {
                continue;
            }
            Journal.Entry entry =
                    knows(each.name()) ? requireNonNull(entries.get(each.name())) : make(each.provisional(), since);
            if (entry.phase() == Journal.Phase.FOLLOWING) {
                redefine(each.provisional());
            } else if (!copies.containsKey(each.name())) {
                meter.expect(
                        target.collection(each.name()).estimatedDocumentCount(),
                        source.collection(each.name()).estimatedDocumentCount());
                copies.put(each.name(), new Copy(entry.built(), source, target, journal, pool, meter));
            }
        }
        return wanted;
    }

    private void checkRoom(Definition wanted) {
        Namespace name = wanted.name();
        if (wanted.obstacle() != null) {
            throw new IllegalArgumentException(
                    name + " cannot move, since " + wanted.obstacle() + ". --exclude leaves it out");
        }
        if (!wanted.isGlobalIndex() && target.collection(name).find().first() != null) {
            throw new IllegalArgumentException("The target has documents in " + name
                    + " that this migration did not put there: drop it, or --exclude it");
        }
    }

    private Journal.Entry make(Definition wanted, long since) {
        Journal.Entry entry = new Journal.Entry(wanted, since, Journal.Phase.MAKING);
        put(entry);
        builder.create(wanted);
        List<Part> parts = wanted.isView() ? List.of() : Part.of(source, wanted);
        IntStream.range(0, parts.size()).forEach(number -> journal.putPart(wanted.name(), number, parts.get(number)));
        return put(entry.in(wanted.isView() ? Journal.Phase.FOLLOWING : Journal.Phase.COPYING));
    }

    private Journal.Entry put(Journal.Entry entry) {
        journal.put(entry);
        entries.put(entry.built().name(), entry);
        return entry;
    }

    void redefine(Definition wanted) {
        Journal.Entry entry = requireNonNull(entries.get(wanted.name()));
        if (!entry.built().equals(wanted)) {
            builder.change(entry.built(), wanted);
            put(entry.with(wanted));
        }
    }

    /** The source's collection of this name was dropped or replaced at that time. The next refresh copies what it has now. */
    void invalidate(Namespace name, long time) {
        Journal.Entry entry = entries.get(name);
        if (entry != null && Timestamps.isAfter(time, entry.since())) {
            discard(name);
        }
    }

    void discardAll() {
        List.copyOf(entries.keySet()).forEach(this::discard);
    }

    /** Forgets what somebody has dropped from the target, so that it is copied anew. */
    void discardDropped() {
        Set<Namespace> present = target.present(entries.keySet());
        entries.keySet().stream()
                .filter(name -> !present.contains(name))
                .toList()
                .forEach(this::discard);
    }

    private void discard(Namespace name) {
        Optional.ofNullable(copies.remove(name)).ifPresent(Copy::stop);
        put(requireNonNull(entries.get(name)).in(Journal.Phase.MAKING));
        target.drop(name);
        journal.forget(name);
        entries.remove(name);
    }

    /** These documents have changed in the source. During the copy that is only noted, so that no older version overtakes a newer one. */
    void changed(Namespace name, Collection<BsonValue> ids, long time) {
        Journal.Entry entry = entries.get(name);
        if (entry != null && entry.built().isTimeSeries()) {
            // No _id names a measurement, so the finish copies the periods that differ.
            return;
        }
        if (entry != null && entry.phase() == Journal.Phase.FOLLOWING) {
            fetchAgain(entry.built(), ids.iterator());
        } else if (entry != null) {
            journal.noteChanged(name, ids, time);
        }
    }

    /** Brings each collection whose copy has ended up to date. */
    void finishCopies() {
        for (Namespace name : copies.entrySet().stream()
                .filter(copy -> copy.getValue().isDone())
                .map(Map.Entry::getKey)
                .toList()) {
            Journal.Entry entry = requireNonNull(entries.get(name));
            try (MongoCursor<BsonValue> ids = journal.changed(name)) {
                fetchAgain(entry.built(), ids);
            }
            put(entry.in(Journal.Phase.FOLLOWING));
            journal.forgetChanged(name);
            copies.remove(name);
        }
    }

    private void fetchAgain(Definition collection, Iterator<BsonValue> ids) {
        while (ids.hasNext()) {
            BsonArray some = new BsonArray();
            for (long bytes = 0;
                    ids.hasNext()
                            && some.size() < (collection.isCapped() ? 1 : IDS_AT_ONCE)
                            && bytes < ID_BYTES_AT_ONCE; ) {
                BsonValue id = ids.next();
                some.add(id);
                bytes += Part.idOf(new BsonDocument("_id", id)).getByteBuffer().remaining();
            }
            replace(collection, new BsonDocument("_id", new BsonDocument("$in", some)));
            meter.applied(some.size());
        }
    }

    /** By {@code _id} alone, which holds whatever has become of the shard key. */
    private void replace(Definition collection, BsonDocument filter) {
        Namespace name = collection.name();
        try (MongoCursor<RawBsonDocument> current =
                source.collection(name).find(filter).cursor()) {
            if (collection.isCapped() && current.hasNext()) {
                // It must keep its place.
                target.write(
                        name,
                        "update",
                        Doc.doc()
                                .addArray(
                                        "updates",
                                        List.of(Doc.doc()
                                                .add("q", filter)
                                                .add("u", current.next())
                                                .add("upsert", true)
                                                .build())));
            } else {
                target.delete(name, filter);
                target.insert(name, current, stored -> {});
            }
        }
    }

    @Override
    public void close() {
        copies.values().forEach(Copy::cancel);
        copies.values().forEach(Copy::stop);
    }
}
