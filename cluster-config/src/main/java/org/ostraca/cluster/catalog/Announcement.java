package org.ostraca.cluster.catalog;

import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/**
 * A change of definitions that change streams report. Only a rename has {@code to}.
 *
 * @param expansion the fields that its event has with {@code showExpandedEvents} alone
 */
public record Announcement(
        Kind kind,
        Namespace namespace,
        @Nullable Namespace to,
        @Nullable BsonDocument expansion) {
    public enum Kind {
        DROP("drop"),
        RENAME("rename"),
        DROP_DATABASE("dropDatabase"),
        CREATE("create"),
        MODIFY("modify"),
        CREATE_INDEXES("createIndexes"),
        DROP_INDEXES("dropIndexes"),
        DROP_VIEW("drop"),
        SHARD("shardCollection"),
        RESHARD("reshardCollection"),
        REFINE("refineCollectionShardKey");

        private final String operationType;

        Kind(String operationType) {
            this.operationType = operationType;
        }

        public String operationType() {
            return operationType;
        }

        /** Whether only a stream with {@code showExpandedEvents} sees it. */
        public boolean isExpanded() {
            return this != DROP && this != RENAME && this != DROP_DATABASE;
        }
    }

    public static Announcement drop(CollectionDefinition collection) {
        return of(Kind.DROP, collection, Doc.doc());
    }

    public static Announcement rename(
            CollectionDefinition collection, Namespace to, @Nullable CollectionDefinition replaced) {
        Doc description = Doc.doc()
                .add("to", nameOf(to))
                .add("dropTarget", replaced == null ? null : new BsonBinary(replaced.uuid()));
        return new Announcement(
                Kind.RENAME,
                collection.namespace(),
                to,
                expansion(collection, Doc.doc().add("operationDescription", description)));
    }

    public static Announcement of(Kind kind, CollectionDefinition collection, Doc fields) {
        return new Announcement(kind, collection.namespace(), null, expansion(collection, fields));
    }

    private static BsonDocument expansion(CollectionDefinition collection, Doc fields) {
        return Doc.doc()
                .add("collectionUUID", collection.kind().isStored() ? new BsonBinary(collection.uuid()) : null)
                .addAll(fields.build())
                .build();
    }

    /** As events show it. */
    public static BsonDocument nameOf(Namespace namespace) {
        return Doc.doc()
                .add("db", namespace.database())
                .add("coll", namespace.collection().isEmpty() ? null : new BsonString(namespace.collection()))
                .build();
    }
}
