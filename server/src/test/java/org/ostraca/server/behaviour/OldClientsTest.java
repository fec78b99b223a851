package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import org.bson.Document;
import org.bson.types.Binary;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** What old dumps hold, and the words that libraries look for in errors. Results are those of MongoDB 8.0. */
class OldClientsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private final MongoDatabase database = CLUSTER.newDatabase();
    private final MongoCollection<Document> items = database.getCollection("c");

    private Document run(String command, Object... arguments) {
        return database.runCommand(doc(command, arguments));
    }

    private List<Object> ids(String filter, Object... arguments) {
        return all(items.find(doc(filter, arguments)).sort(doc("{_id: 1}")).map(found -> found.get("_id")));
    }

    private void index(String spec) {
        run("{createIndexes: 'c', indexes: [{name: 'i', %s}]}", spec);
    }

    @ParameterizedTest
    @CsvSource({"cafe, [2]", "café, [1]", "CAFÉ, []", "quoted, []", "Été, [2]", "été, []"})
    void aTextIndexOfVersionTwoKnowsOnlyAscii(String word, String found) {
        items.insertMany(List.of(doc("{_id: 1, a: 'Café crème'}"), doc("{_id: 2, a: 'CAFE «quoted» Été'}")));
        index("key: {a: 'text'}, textIndexVersion: 2");
        assertThat(ids("{$text: {$search: '%s'}}", word)).hasToString(found);
    }

    @Test
    void optionsOfOldVersionsAreCheckedAndListed() {
        run("{create: 'c', flags: 1, autoIndexId: true}");
        assertThat(database.listCollections().first()).containsEntry("options", doc("{autoIndexId: true}"));
        assertFails(50001, "autoIndexId", () -> run("{create: 'd', autoIndexId: false}"));
        assertFails(
                16749, "levels", () -> index("key: {a: '2dsphere'}, finestIndexedLevel: 3, coarsestIndexedLevel: 5"));
        index("key: {a: '2dsphere'}, finestIndexedLevel: 17");
        assertThat(all(items.listIndexes()).get(1)).containsEntry("finestIndexedLevel", 17);
    }

    @Test
    void aSchemaCanDemandCiphertext() {
        byte[] string = new byte[20];
        string[0] = 1;
        string[17] = 2;
        items.insertMany(List.of(
                doc("{_id: 1, s: 'x'}"),
                doc("{_id: 2}").append("s", new Binary((byte) 6, string)),
                doc("{_id: 3}").append("s", new Binary((byte) 6, new byte[2]))));
        assertThat(ids("{$jsonSchema: {properties: {s: {encrypt: {}}}}}")).containsExactly(2, 3);
        String strings =
                "{$jsonSchema: {encryptMetadata: {keyId: '/k'}, properties: {s: {encrypt: {bsonType: 'string'}}}}}";
        assertThat(ids(strings)).containsExactly(2);
        assertFails(224, "encryption", () -> run("{collMod: 'c', validator: %s, validationAction: 'warn'}", strings));
        run("{collMod: 'c', validator: %s}", strings);
        assertFails(121, "", () -> items.insertOne(doc("{s: 'plain'}")));
    }

    @Test
    void aHintedWildcardIndexFindsAPosition() {
        items.insertMany(docs("[{_id: 1, tags: ['a', 'b']}, {_id: 2, tags: {'0': 'a'}}, {_id: 3, tags: ['b', 'a']},"
                + " {_id: 4, tags: [{'0': 'a'}, {'0': 'a'}]}]"));
        index("key: {'$**': 1}");
        assertThat(all(items.find(doc("{'tags.0': 'a'}")).hintString("i").map(found -> found.get("_id"))))
                .containsExactlyInAnyOrder(1, 2, 4);
    }

    @Test
    void errorsHaveTheWordsThatLibrariesMatch() {
        assertFails(26, "ns does not exist", () -> run("{listIndexes: 'c'}"));
        assertFails(26, "ns not found", () -> run("{dropIndexes: 'c', index: 'i'}"));
        index("key: {mail: 1, n: 1}, unique: true");
        String twin = "{mail: 'a', n: {at: {$date: 5}, of: [], id: {$oid: '303030303030303030303030'}}}";
        items.insertOne(doc(twin));
        assertFails(
                11000,
                "index: i dup key: { mail: \"a\", n: { at: new Date(5), of: [], id: ObjectId('303030303030303030303030') } }",
                () -> items.insertOne(doc(twin)));
        assertFails(
                291,
                "unable to find index for $geoNear query: field=place ",
                () -> ids("{place: {$nearSphere: [1, 1]}}"));
        assertFails(27, "text index required for $text query", () -> ids("{$text: {$search: 'a'}}"));
        assertFails(27, "index not found with name [x]", () -> items.dropIndex("x"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{find: 'c', sort: null}",
                "{find: 'c', tailable: null}",
                "{insert: 1, documents: [{}]}",
                "{listIndexes: {}}"
            })
    void aValueOfAnotherTypeIsRefused(String command) {
        assertFails(14, "", () -> run(command));
    }
}
