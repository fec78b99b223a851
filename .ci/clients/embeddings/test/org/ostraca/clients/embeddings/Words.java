package org.ostraca.clients.embeddings;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import org.bson.Document;

/** An embedding that needs no model: each word counts in one dimension. */
final class Words {
    static final int DIMENSIONS = 64;

    private Words() {}

    static float[] embed(String text) {
        float[] vector = new float[DIMENSIONS];
        for (String word : text.split(" ", -1)) {
            vector[Math.floorMod(word.hashCode(), DIMENSIONS)]++;
        }
        return vector;
    }

    /** A client of a cluster in which the database has one sharded collection, {@code notes}. */
    static MongoClient connect(String database) {
        MongoClient client = MongoClients.create(System.getenv("OSTRACA_URI"));
        client.getDatabase(database).drop();
        client.getDatabase("admin")
                .runCommand(new Document("shardCollection", database + ".notes")
                        .append("key", new Document("_id", "hashed")));
        return client;
    }
}
