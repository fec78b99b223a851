package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** What read preferences and the commands for nodes do where there is one node. */
class LoneReplicaTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "primaryPreferred",
                "secondary",
                "secondaryPreferred",
                "nearest",
                "secondary&maxStalenessSeconds=90",
                "secondaryPreferred&readPreferenceTags=zone:far"
            })
    void theOneReplicaServesEveryMode(String preference) {
        try (MongoClient client = MongoClients.create(CLUSTER.uri() + "/?readPreference=" + preference)) {
            MongoCollection<Document> c =
                    client.getDatabase(CLUSTER.newDatabase().getName()).getCollection("c");
            c.insertOne(doc("{_id: 1}"));
            assertThat(c.find()).containsExactly(doc("{_id: 1}"));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "{mode: 'fastest'} | 9 | is one of",
                "{mode: 'nearest', maxStalenessSeconds: 5} | 160 | at least 90",
                "{mode: 'nearest', tags: {zone: 'a'}} | 14 | an array of documents",
                "{mode: 'primary', tags: [{zone: 'a'}]} | 2 | neither tags"
            })
    void aWrongReadPreferenceIsRefused(String preference, int code, String message) {
        assertFails(code, message, () -> new Shards(CLUSTER.client())
                .admin("{find: 'c', $readPreference: %s}", preference));
    }

    @Test
    void theLastNodeCannotBeDrained() {
        assertFails(20, "add a node first", () -> new Shards(CLUSTER.client()).admin("{drainNode: 'local'}"));
        assertFails(74, "only [local]", () -> new Shards(CLUSTER.client()).admin("{drainNode: 'node-9'}"));
    }
}
