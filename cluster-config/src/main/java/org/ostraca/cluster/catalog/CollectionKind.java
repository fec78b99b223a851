package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.name.Namespace;

/** What a collection's options make of it. Code asks for the property that it needs, so that a new kind must answer each. */
public sealed interface CollectionKind
        permits CollectionKind.Plain, CollectionKind.Capped, CollectionKind.View, TimeSeries {
    CollectionKind PLAIN = new Plain();

    /** Reads the options as {@code listCollections} shows them. */
    static CollectionKind of(Namespace name, BsonDocument options) {
        if (options.get("viewOn") instanceof BsonString source) {
            return new View(
                    new Namespace(name.database(), source.getValue()),
                    options.getArray("pipeline").stream()
                            .map(BsonValue::asDocument)
                            .toList());
        }
        if (options.get(TimeSeries.OPTION) instanceof BsonDocument option) {
            return TimeSeries.of(option);
        }
        return options.containsKey("capped")
                ? new Capped(
                        options.getNumber("size").longValue(),
                        options.getNumber("max", new BsonInt32(0)).longValue())
                : PLAIN;
    }

    /** Its type in {@code listCollections}. */
    String type();

    /** Whether shards hold documents and indexes for it. */
    boolean isStored();

    /** Whether its documents lie in the order of their insertion, which leaves them on one shard and out of transactions. */
    boolean keepsInsertionOrder();

    /** Whether every document has an {@code _id}, by which it is known. */
    boolean hasIdIndex();

    /** The names of the collections that a read of it reads directly, beside itself. */
    Set<String> sources();

    /** Documents in the order of shard key and {@code _id}. */
    record Plain() implements CollectionKind {
        @Override
        public String type() {
            return "collection";
        }

        @Override
        public boolean isStored() {
            return true;
        }

        @Override
        public boolean keepsInsertionOrder() {
            return false;
        }

        @Override
        public boolean hasIdIndex() {
            return true;
        }

        @Override
        public Set<String> sources() {
            return Set.of();
        }
    }

    /**
     * The oldest documents make room for new ones.
     *
     * @param maxDocuments 0 for no limit
     */
    record Capped(long maxBytes, long maxDocuments) implements CollectionKind {
        @Override
        public String type() {
            return "collection";
        }

        @Override
        public boolean isStored() {
            return true;
        }

        @Override
        public boolean keepsInsertionOrder() {
            return true;
        }

        @Override
        public boolean hasIdIndex() {
            return true;
        }

        @Override
        public Set<String> sources() {
            return Set.of();
        }
    }

    /** A pipeline with a name. It exists in the catalog alone. */
    record View(Namespace source, List<BsonDocument> pipeline) implements CollectionKind {
        @Override
        public String type() {
            return "view";
        }

        @Override
        public boolean isStored() {
            return false;
        }

        @Override
        public boolean keepsInsertionOrder() {
            return false;
        }

        @Override
        public boolean hasIdIndex() {
            return false;
        }

        @Override
        public Set<String> sources() {
            Set<String> names = PipelineSources.of(pipeline);
            names.add(source.collection());
            return names;
        }
    }
}
