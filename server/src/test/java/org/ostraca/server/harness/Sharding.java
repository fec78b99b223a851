package org.ostraca.server.harness;

import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.Document;

/** Setting one collection's shard key, and asking where its documents and queries go. */
public final class Sharding {
    private Sharding() {}

    /** For each shard in the order of their names, the least natural number that it owns as a value of the key. */
    public static List<Integer> keyOnEachShard(MongoCollection<Document> collection, String field) {
        Map<String, Integer> keys = new TreeMap<>();
        int shards = shardsAsked(collection, new Document()).size();
        for (int key = 0; keys.size() < shards; key++) {
            keys.putIfAbsent(
                    shardsAsked(collection, new Document(field, key)).get(0).getString("shardName"), key);
        }
        return List.copyOf(keys.values());
    }

    /** The shards that a find is sent to. */
    public static List<Document> shardsAsked(MongoCollection<Document> collection, Document filter) {
        return collection
                .find(filter)
                .explain()
                .getEmbedded(List.of("queryPlanner", "winningPlan"), Document.class)
                .getList("shards", Document.class);
    }

    public static List<Integer> countsByShard(MongoCollection<Document> collection) {
        return all(collection.aggregate(docs("[{$collStats: {count: {}}}]")).map(shard -> shard.getInteger("count")));
    }

    /** Runs {@code shardCollection} or {@code reshardCollection}. */
    public static Document setKey(
            MongoClient client, String command, MongoCollection<Document> collection, String key) {
        return client.getDatabase("admin")
                .runCommand(doc("{%s: '%s', key: %s}", command, collection.getNamespace(), key));
    }
}
