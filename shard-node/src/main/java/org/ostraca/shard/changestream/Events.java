package org.ostraca.shard.changestream;

import static java.util.Objects.requireNonNull;

import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.query.update.UpdateDescription;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.Naming;
import org.ostraca.storage.versioned.Change;

/** Change events in MongoDB's form, but for their resume token. */
final class Events {
    private Events() {}

    static BsonDocument ofWrite(Change change, Naming naming, @Nullable UUID uuid, ChangeRequest.ReadChanges request) {
        boolean expanded = request.watched().expanded();
        ChangeNote note = ChangeNote.fromBytes(change.note());
        RawDocument before = change.before() == null ? null : new RawDocument(change.before(), 0);
        RawDocument after = change.after() == null ? null : new RawDocument(change.after(), 0);
        boolean update = before != null && after != null && !note.replacement();
        String type = before == null ? "insert" : after == null ? "delete" : update ? "update" : "replace";
        Doc event = start(type, change.position().timestamp());
        event.add("collectionUUID", expanded && uuid != null ? new BsonBinary(uuid) : null);
        TransactionId transaction = note.transaction();
        if (transaction != null) {
            event.add("txnNumber", transaction.txnNumber())
                    .add("lsid", Doc.doc().add("id", new BsonBinary(transaction.session())));
        }
        event.add("fullDocument", update && !request.postImages() ? null : after)
                .add("ns", Announcement.nameOf(naming.namespace()))
                .add("documentKey", key(requireNonNull(after != null ? after : before), naming));
        if (update) {
            event.add(
                    "updateDescription",
                    UpdateDescription.of(requireNonNull(before), requireNonNull(after), note.delta(), expanded));
        }
        return event.add("fullDocumentBeforeChange", request.before() ? before : null)
                .build();
    }

    /** Null if the stream does not see it. A collection's stream sees its database's drop, which ends it. */
    static @Nullable BsonDocument ofAnnouncement(Announcement news, long time, ChangeRequest.Watched watched) {
        Namespace to = news.to();
        boolean seen = news.kind() == Announcement.Kind.DROP_DATABASE
                ? watched.database() == null || news.namespace().database().equals(watched.database())
                : watched.includes(news.namespace()) || (to != null && watched.includes(to));
        if (!seen || (news.kind().isExpanded() && !watched.expanded())) {
            return null;
        }
        Doc event = start(news.kind().operationType(), time)
                .add("ns", Announcement.nameOf(news.namespace()))
                .add("to", to == null ? null : Announcement.nameOf(to));
        BsonDocument expansion = news.expansion();
        return (watched.expanded() && expansion != null ? event.addAll(expansion) : event).build();
    }

    private static Doc start(String type, long time) {
        return Doc.doc()
                .add("operationType", type)
                .add("clusterTime", new BsonTimestamp(time))
                .add("wallTime", new BsonDateTime(HybridClock.toMillis(time)));
    }

    private static BsonDocument key(RawDocument document, Naming naming) {
        BsonDocument key = new BsonDocument();
        if (naming.placement() instanceof ShardKey shardKey) {
            shardKey.valueOf(document).forEach((path, value) -> {
                if (FieldPath.parse(path).get(document) != null) {
                    key.put(path, value);
                }
            });
        }
        for (String field : naming.identity()) {
            if (document.containsKey(field)) {
                key.put(field, document.get(field));
            }
        }
        return Doc.doc().addAll(key).add("_id", document.get("_id")).build();
    }
}
