package org.ostraca.tools.client;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/** Reads search indexes, which {@code listIndexes} leaves out, in the form in which {@code createIndexes} takes them too. */
public final class SearchIndexCopy {
    /** An entry of {@code $listClusterCatalog} has this field if its collection has any. */
    public static final String LISTED = "searchIndexes";

    private static final String OPTIONS = "vectorSearchOptions";

    private SearchIndexCopy() {}

    /** The command that lists them. */
    public static Doc listing(Namespace collection) {
        return Doc.doc()
                .add("aggregate", collection.collection())
                .add("pipeline", BsonArray.parse("[{$listSearchIndexes: {}}, {$match: {queryable: true}}]"));
    }

    public static boolean isSearchIndex(BsonDocument spec) {
        return spec.containsKey(OPTIONS);
    }

    public static BsonDocument specOf(BsonDocument listed) {
        return Doc.doc()
                .add("name", listed.get("name"))
                .add(
                        OPTIONS,
                        Doc.doc().add("type", listed.get("type")).add("definition", listed.get("latestDefinition")))
                .build();
    }
}
