package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNullElse;

import com.mongodb.MongoCommandException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.tools.client.ChangeFeed;
import org.ostraca.tools.client.Digest;

/**
 * Turns a change stream into a segment's entries. No event tells of users, budgets or global indexes, so it also reads
 * the definitions now and then, and records those that differ once the stream has passed that time.
 */
final class ChangeRecorder {
    static final String WRITE = "write";
    static final String DEFINITIONS = "definitions";

    private static final long MIN_READING_MILLIS = 1_000;

    /** Reading definitions takes at most this part of the time. */
    private static final int READING_SHARE = 20;

    private final Connection cluster;
    private final Map<Namespace, Manifest.Collection> recorded = new HashMap<>();
    private final Deadline nextReading = new Deadline(SystemEnv.INSTANCE, 0);
    private long readingMillis;
    private @Nullable Reading pending;
    private @Nullable BsonDocument recordedRest;
    private @Nullable BsonDocument fragments;

    private record Reading(long began, long ended, Manifest definitions) {}

    ChangeRecorder(Connection cluster) {
        this.cluster = cluster;
    }

    /** Whether it is between the fragments of an event, where no mark may stand. */
    boolean isWithinEvent() {
        return fragments != null;
    }

    static boolean endsWithinEvent(ChangeFeed.Batch batch) {
        return !batch.events().isEmpty()
                && hasSequel(batch.events().get(batch.events().size() - 1));
    }

    private static boolean hasSequel(BsonDocument part) {
        return part.get("splitEvent") instanceof BsonDocument split
                && !split.getInt32("fragment").equals(split.getInt32("of"));
    }

    /** Returns the event once it is whole. */
    @Nullable
    BsonDocument record(BsonDocument part, Segment.Writer out) throws IOException {
        BsonDocument event = joined(part);
        if (event == null) {
            return null;
        }
        long time = event.getTimestamp("clusterTime").getValue();
        reach(time, out);
        Namespace name = ChangeFeed.nameIn(event, "ns");
        Doc entry = Doc.doc()
                .add("op", event.containsKey("documentKey") ? new BsonString(WRITE) : event.get("operationType"))
                .add("t", new BsonTimestamp(time))
                .add("ns", event.get("ns"));
        if (event.containsKey("documentKey")) {
            out.add(entry.add(
                            "before",
                            event.get("fullDocumentBeforeChange") instanceof BsonDocument before
                                    ? new BsonBinary(Digest.of(before).toBytes())
                                    : null)
                    .add("after", event.get("fullDocument") instanceof BsonDocument after ? after : null)
                    .build());
        } else {
            out.add(entry.add("to", event.get("to"))
                    .add("description", event.get("operationDescription"))
                    .build());
            recorded.remove(name);
            if (event.containsKey("to")) {
                recorded.remove(ChangeFeed.nameIn(event, "to"));
            }
            pending = pending != null && Timestamps.isBefore(time, pending.began) ? pending : null;
        }
        return event;
    }

    private @Nullable BsonDocument joined(BsonDocument part) {
        if (!part.containsKey("splitEvent")) {
            return part;
        }
        BsonDocument whole = Doc.doc()
                .addAll(requireNonNullElse(fragments, new BsonDocument()))
                .addAll(part)
                .build();
        fragments = hasSequel(part) ? whole : null;
        return fragments == null ? whole : null;
    }

    void readDefinitionsIfDue() {
        if (pending == null && nextReading.elapsedMillis() >= readingMillis) {
            nextReading.restart(0);
            long began = cluster.time();
            try {
                Manifest definitions = cluster.definitions();
                pending = new Reading(began, cluster.time(), definitions);
            } catch (MongoCommandException e) {
                if (e.getCode() != ErrorCode.NAMESPACE_NOT_FOUND.code()) {
                    throw e;
                }
            }
            readingMillis = Math.max(MIN_READING_MILLIS, READING_SHARE * nextReading.elapsedMillis());
        }
    }

    /** All events before the time have been recorded. */
    void reach(long time, Segment.Writer out) throws IOException {
        Reading reading = pending;
        if (reading == null || !Timestamps.isAfter(time, reading.ended)) {
            return;
        }
        pending = null;
        BsonTimestamp at = new BsonTimestamp(reading.ended);
        List<Manifest.Collection> all = reading.definitions.collections();
        for (Manifest.Collection collection : all) {
            if (!collection.equals(recorded.put(collection.namespace(), collection))) {
                out.add(Doc.doc()
                        .add("op", DEFINITIONS)
                        .add("t", at)
                        .add("definition", collection.definition())
                        .addArray("indexes", collection.indexes())
                        .build());
            }
        }
        recorded.keySet()
                .retainAll(all.stream().map(Manifest.Collection::namespace).collect(Collectors.toSet()));
        BsonDocument rest = Doc.doc()
                .addArray("users", reading.definitions.users())
                .addArray("roles", reading.definitions.roles())
                .addArray("procedures", reading.definitions.procedures())
                .add(
                        "globalIndexes",
                        Doc.strings(all.stream()
                                .filter(Manifest.Collection::isGlobalIndex)
                                .map(index -> index.namespace().toString())
                                .toList()))
                .build();
        if (!rest.equals(recordedRest)) {
            out.add(Doc.doc().add("op", DEFINITIONS).add("t", at).addAll(rest).build());
            recordedRest = rest;
        }
    }
}
