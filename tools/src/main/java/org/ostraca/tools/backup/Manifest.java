package org.ostraca.tools.backup;

import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/**
 * What an archive holds.
 *
 * @param users as {@code usersInfo} shows them with their credentials, and the roles as {@code rolesInfo} does
 * @param procedures as {@code listProcedures} shows them, with their {@code db}
 */
public record Manifest(
        long clusterTime,
        List<Collection> collections,
        List<BsonDocument> users,
        List<BsonDocument> roles,
        List<Contents> contents,
        List<BsonDocument> procedures) {
    /** The definition is the collection's entry in {@code $listClusterCatalog}, with its {@code triggers} in full. */
    public record Collection(BsonDocument definition, List<BsonDocument> indexes) {
        Namespace namespace() {
            return Namespace.parse(definition.getString("ns").getValue());
        }

        /** With a definition of its own, which can be changed. */
        Collection named(Namespace name) {
            return new Collection(
                    Doc.doc()
                            .addAll(definition)
                            .add("ns", name.toString())
                            .add("db", name.database())
                            .build(),
                    indexes);
        }

        boolean isView() {
            return definition.getString("type").getValue().equals("view");
        }

        boolean isTimeSeries() {
            return definition.getDocument("options").containsKey("timeseries");
        }

        boolean isGlobalIndex() {
            return definition.containsKey("globalIndex");
        }

        /** The collection that this global index follows. */
        Namespace source() {
            return new Namespace(
                    namespace().database(),
                    definition.getDocument("globalIndex").getString("source").getValue());
        }

        /** A global index is built anew from its source. */
        boolean hasDocuments() {
            return !isView() && !isGlobalIndex();
        }
    }

    /** One collection's file in the archive, with the SHA-256 of its bytes. */
    public record Contents(String namespace, String file, long documents, byte[] checksum) {}

    /** The collections, users and roles of one database. */
    Manifest of(String database) {
        Predicate<BsonDocument> within =
                entry -> entry.getString("db").getValue().equals(database);
        return new Manifest(
                clusterTime,
                collections.stream()
                        .filter(each -> each.namespace().database().equals(database))
                        .toList(),
                users.stream().filter(within).toList(),
                roles.stream().filter(within).toList(),
                contents.stream()
                        .filter(each -> each.namespace.startsWith(database + "."))
                        .toList(),
                procedures.stream().filter(within).toList());
    }

    /** Those that have collections. */
    public List<String> databases() {
        return collections.stream()
                .map(each -> each.namespace().database())
                .distinct()
                .toList();
    }

    /** For a URI that may name its database only as the place to log in. */
    static IOException nothingIn(String database, String where) {
        return new IOException("The URI limits this to the database " + database + ", which has no collection in "
                + where + ". For every database, end it with /?authSource=" + database + " in place of /" + database);
    }

    public long documents() {
        return contents.stream().mapToLong(Contents::documents).sum();
    }
}
