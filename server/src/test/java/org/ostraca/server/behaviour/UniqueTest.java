package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Errors.assertTransient;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.CollationStrength;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.ReturnDocument;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** A unique index holds in the whole collection, whatever its shard key, and a document may change that key. */
class UniqueTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final IndexOptions UNIQUE = new IndexOptions().unique(true);

    private final List<Request<?>> requests = new CopyOnWriteArrayList<>();
    private MongoCollection<Document> users;
    private List<Integer> keys;

    @BeforeEach
    void create() {
        users = CLUSTER.sharded("k");
        keys = keyOnEachShard(users, "k");
        CLUSTER.intercept((shard, request, deliver) -> {
            requests.add(request);
            return deliver.get();
        });
    }

    @AfterEach
    void leaveNothing() {
        CLUSTER.awaitNoTransactions();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "key: {a: 1}                                          | a: 1         | a: 1.0       | a: 2",
                "key: {a: 1}                                          | b: 1         | a: null      | a: 0",
                "key: {a: 1, b: -1}                                   | a: 1, b: 2   | b: 2, a: 1   | a: 1, b: 3",
                "key: {a: 1}, sparse: true                            | a: 1         | a: 1         | b: 1",
                "key: {a: 1}, partialFilterExpression: {b: true}      | a: 1, b: true | a: 1, b: true | a: 1",
                "key: {a: 1}                                          | a: [1, 2, 2] | a: [3, 2]    | a: [3, 4]",
                "key: {a: 1}, collation: {locale: 'en', strength: 2}  | a: 'Ann'     | a: 'ANN'     | a: 'Anne'"
            })
    void everyKindHoldsAcrossShardsAndOnExistingData(String index, String first, String equal, String other) {
        Document create = doc("{createIndexes: 'c', indexes: [{name: 'u', unique: true, %s}]}", index);
        insert(0, first);
        insert(1, equal);
        assertFails(11000, "", () -> CLUSTER.databaseOf(users).runCommand(create));
        users.deleteOne(doc("{k: %d}", keys.get(1)));
        CLUSTER.databaseOf(users).runCommand(create);

        assertFails(11000, "index: u dup key", () -> insert(1, equal));
        insert(1, other);
        assertFails(
                11000, "", () -> users.replaceOne(doc("{k: %d}", keys.get(1)), doc("{k: %d, %s}", keys.get(1), equal)));
        users.deleteMany(doc("{}"));
        insert(2, equal);
        assertThat(users.countDocuments()).isEqualTo(1);
    }

    @Test
    void theErrorNamesThePatternAndTheValue() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        insert(0, "email: 'a'");
        assertThatThrownBy(() -> users.findOneAndUpdate(
                        doc("{k: 77}"), doc("{$set: {email: 'a'}}"), new FindOneAndUpdateOptions().upsert(true)))
                .isInstanceOfSatisfying(MongoCommandException.class, error -> assertThat(error.getResponse())
                        .containsAllEntriesOf(
                                BsonDocument.parse("{code: 11000, keyPattern: {email: 1}, keyValue: {email: 'a'}}")));
    }

    @Test
    void ofEightRacingClientsOneWins() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        for (int round = 0; round < 15; round++) {
            int email = round;
            List<Integer> codes = new CopyOnWriteArrayList<>();
            IntStream.range(0, 8)
                    .mapToObj(key -> Background.start(() -> {
                        try {
                            (key % 2 == 0 ? users : CLUSTER.onSecondRouter(users))
                                    .insertOne(doc("{k: %d, email: %d}", key, email));
                        } catch (MongoWriteException e) {
                            codes.add(e.getCode());
                        }
                    }))
                    .toList()
                    .forEach(CompletableFuture::join);
            assertThat(codes).hasSize(7).containsOnly(11000);
        }
        assertThat(users.countDocuments()).isEqualTo(15);
    }

    @Test
    void aBatchReportsEachDuplicateAndKeepsTheRest() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        List<Document> batch = IntStream.range(0, 60)
                .mapToObj(i -> doc("{_id: %d, k: %d, email: %d}", i, i, i % 20))
                .toList();
        assertThatThrownBy(() -> users.insertMany(batch))
                .isInstanceOfSatisfying(MongoBulkWriteException.class, error -> assertThat(error.getWriteErrors())
                        .extracting(BulkWriteError::getIndex)
                        .containsExactly(20));
        assertThat(users.deleteMany(doc("{}")).getDeletedCount()).isEqualTo(20);
        assertThatThrownBy(() -> users.insertMany(batch, new InsertManyOptions().ordered(false)))
                .isInstanceOfSatisfying(MongoBulkWriteException.class, error -> assertThat(error.getWriteErrors())
                        .hasSize(40));
        assertThat(all(users.find().map(user -> user.get("email")))).hasSize(20).doesNotHaveDuplicates();

        users.updateMany(doc("{}"), doc("{$inc: {email: 100}}"));
        assertFails(11000, "", () -> users.updateMany(doc("{}"), doc("{$set: {email: 0}}")));
        assertThat(users.countDocuments(doc("{email: {$lt: 100}}"))).isEqualTo(1);
    }

    @Test
    void theGuardsOfABatchTravelTogether() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        requests.clear();
        users.insertMany(IntStream.range(0, 300)
                .mapToObj(i -> doc("{k: %d, email: %d}", keys.get(0), i))
                .toList());
        assertThat(requests)
                .filteredOn(TransactionRequest.Decide.class::isInstance)
                .hasSize(1);
        assertThat(requests).filteredOn(WriteRequest.Write.class::isInstance).hasSize(5);
    }

    @Test
    void anIndexThatOneShardCanEnforceNeedsNoTransaction() {
        MongoCollection<Document> unsharded = CLUSTER.databaseOf(users).getCollection("plain");
        unsharded.createIndex(doc("{email: 1}"), UNIQUE);
        users.createIndex(doc("{email: 1, k: 1}"), UNIQUE);
        for (MongoCollection<Document> collection : List.of(users, unsharded)) {
            collection.insertOne(doc("{k: 'a', email: 1}"));
            assertFails(11000, "", () -> collection.insertOne(doc("{k: 'a', email: 1}")));
        }
        assertThat(requests)
                .noneMatch(request -> request instanceof WriteRequest.Write write && write.transaction() != null);

        users.createIndex(
                doc("{k: 1}"),
                new IndexOptions()
                        .unique(true)
                        .collation(Collation.builder()
                                .locale("en")
                                .collationStrength(CollationStrength.SECONDARY)
                                .build()));
        assertFails(11000, "", () -> users.insertOne(doc("{k: 'A', email: 2}")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"k", "unsharded"})
    void aKeyThatIsLockedOrNewerThanTheSnapshotIsAConflict(String placement) {
        MongoCollection<Document> collection =
                placement.equals("k") ? users : CLUSTER.databaseOf(users).getCollection(placement);
        collection.createIndex(doc("{email: 1}"), UNIQUE);
        try (ClientSession one = CLUSTER.client().startSession();
                ClientSession two = CLUSTER.client().startSession()) {
            one.startTransaction();
            collection.insertOne(one, doc("{k: 1, email: 'locked'}"));
            two.startTransaction();
            assertTransient(112, () -> collection.insertOne(two, doc("{k: 2, email: 'locked'}")));
            CompletableFuture<Void> waiting =
                    Background.start(() -> collection.insertOne(doc("{k: 3, email: 'locked'}")));
            collection.insertOne(doc("{k: 4, email: 'newer'}"));
            assertTransient(112, () -> collection.insertOne(one, doc("{k: 5, email: 'newer'}")));
            waiting.join();
        }
        assertThat(all(collection.find().map(user -> user.get("k")))).containsOnly(3, 4);
    }

    @Test
    void aTransactionCanSwapTwoValues() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        insert(0, "_id: 0, email: 'a'");
        insert(1, "_id: 1, email: 'b'");
        try (ClientSession session = CLUSTER.client().startSession()) {
            session.withTransaction(() -> {
                users.updateOne(session, doc("{email: 'a'}"), doc("{$set: {email: 'c'}}"));
                users.updateOne(session, doc("{email: 'b'}"), doc("{$set: {email: 'a'}}"));
                return users.updateOne(session, doc("{email: 'c'}"), doc("{$set: {email: 'b'}}"));
            });
        }
        assertThat(users.find(doc("{email: 'a'}")).first()).containsEntry("_id", 1);
        assertThat(users.find(doc("{email: 'b'}")).first()).containsEntry("_id", 0);
        insert(2, "email: 'c'");
    }

    @Test
    void aGuardedWriteGetsThroughAStreamOfPlainOnes() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        users.insertOne(doc("{k: 1, email: 0, n: 0}"));
        try (Background plain = new Background(4, client -> users.updateOne(doc("{k: 1}"), doc("{$inc: {n: 1}}")))) {
            plain.awaitMore(20);
            IntStream.range(0, 10).forEach(i -> users.updateOne(doc("{k: 1}"), doc("{$inc: {email: 1}}")));
            int increments = (int) plain.finish();
            assertThat(users.find(doc("{email: 10}")).first()).containsEntry("n", increments);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "sparse: true,", "partialFilterExpression: {email: {$exists: true}},"})
    void anEqualityAsksAtMostTwoShards(String options) {
        CLUSTER.databaseOf(users)
                .runCommand(
                        doc("{createIndexes: 'c', indexes: [{key: {email: 1}, %s name: 'u', unique: true}]}", options));
        insert(1, "email: 'a'");
        for (String email : List.of("a", "nobody")) {
            requests.clear();
            assertThat(all(users.find(new Document("email", email)))).hasSize(email.equals("a") ? 1 : 0);
            assertThat(requests)
                    .filteredOn(
                            request -> request instanceof ReadRequest.Read || request instanceof ReadRequest.FindOwner)
                    .hasSize(2);
        }
    }

    @Test
    void aSearchOutsideAPartialIndexFindsAll() {
        users.createIndex(
                doc("{email: 1}"), new IndexOptions().unique(true).partialFilterExpression(doc("{active: true}")));
        IntStream.range(0, 3).forEach(shard -> insert(shard, "email: 'a', active: " + (shard == 0)));
        assertThat(all(users.find(doc("{email: 'a'}")))).hasSize(3);
        assertThat(all(users.find(doc("{email: 'a', active: true}")))).hasSize(1);
    }

    @Test
    void aSearchFollowsADocumentThatMovesAfterItsGuardWasRead() {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        insert(0, "email: 'a'");
        LocalCluster.Held owner = CLUSTER.holdFirstReply((shard, request) -> request instanceof ReadRequest.FindOwner);
        CompletableFuture<Void> search = Background.start(
                () -> assertThat(users.find(doc("{email: 'a'}")).first()).containsEntry("k", keys.get(1)));
        owner.awaitArrival();
        users.updateOne(doc("{k: %d}", keys.get(0)), doc("{$set: {k: %d}}", keys.get(1)));
        owner.release();
        search.join();
    }

    @Test
    void itHoldsThroughShardingAndReshardingBesideWrites() {
        MongoCollection<Document> people = CLUSTER.databaseOf(users).getCollection("people");
        people.createIndex(doc("{email: 1}"), UNIQUE);
        people.insertMany(IntStream.range(0, 40)
                .mapToObj(i -> doc("{_id: %d, a: %d, b: %d, email: %d}", i, i, -i, i))
                .toList());
        try (Background renames =
                new Background(2, client -> people.updateOne(doc("{_id: %d}", client), doc("{$inc: {email: 1000}}")))) {
            renames.awaitMore(5);
            setKey(CLUSTER.client(), "shardCollection", people, "{a: 'hashed'}");
            renames.awaitMore(5);
            CLUSTER.reshard(people, "b");
            renames.awaitMore(5);
            renames.finish();
        }
        for (Document person : all(people.find())) {
            assertFails(11000, "", () -> people.insertOne(doc("{b: 500, email: %d}", person.get("email"))));
            assertThat(people.find(new Document("email", person.get("email"))).first())
                    .isEqualTo(person);
        }
        int last = people.find(doc("{_id: 0}")).first().getInteger("email") - 1000;
        people.insertMany(IntStream.rangeClosed(0, last / 1000)
                .mapToObj(i -> doc("{b: 500, email: %d}", i * 1000))
                .toList());
    }

    @Test
    void globalIdMakesTheIdUniqueEverywhere() {
        MongoCollection<Document> people = CLUSTER.databaseOf(users).getCollection("people");
        CLUSTER.client()
                .getDatabase("admin")
                .runCommand(doc("{shardCollection: '%s', key: {k: 'hashed'}, globalId: true}", people.getNamespace()));
        people.insertOne(doc("{_id: 1, k: %d}", keys.get(0)));
        assertFails(11000, "index: _id_", () -> people.insertOne(doc("{_id: 1, k: %d}", keys.get(1))));
        people.replaceOne(doc("{_id: 1}"), doc("{k: %d}", keys.get(2)));
        assertThat(all(people.find(doc("{_id: 1}")))).containsExactly(doc("{_id: 1, k: %d}", keys.get(2)));
    }

    @Test
    void aChangeOfShardKeyMovesTheDocumentAtomicallyOrNotAtAll() {
        insert(0, "_id: 1");
        try (Background readers = new Background(1, client -> assertThat(
                        all(users.withReadConcern(ReadConcern.SNAPSHOT).find()))
                .hasSize(1))) {
            for (int move = 1; move <= 21; move++) {
                Document moved = users.findOneAndUpdate(
                        doc("{_id: 1}"),
                        doc("{$set: {k: %d}}", keys.get(move % 3)),
                        new FindOneAndUpdateOptions().returnDocument(ReturnDocument.AFTER));
                assertThat(moved).containsEntry("k", keys.get(move % 3));
            }
            readers.finish();
        }
        insert(1, "_id: 1");
        assertFails(11000, "", () -> users.updateOne(doc("{k: %d}", keys.get(0)), doc("{$set: {k: %d}}", keys.get(1))));
        assertFails(72, "one at a time", () -> users.updateMany(doc("{}"), doc("{$inc: {k: 100}}")));
        assertThat(all(users.find().map(user -> user.get("k")))).containsOnly(keys.get(0), keys.get(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{$inc: {email: 1}}", "{$inc: {email: 1, k: 1}}"})
    void aWriteWhoseCommitWasNotHeardAppliesOnce(String update) {
        users.createIndex(doc("{email: 1}"), UNIQUE);
        users.insertOne(doc("{k: 1, email: 0}"));
        CLUSTER.holdFirstReply((shard, request) -> request instanceof TransactionRequest.Decide)
                .lose();
        assertThat(users.updateOne(doc("{k: 1}"), doc(update)).getModifiedCount())
                .isEqualTo(1);
        assertThat(all(users.find().map(user -> user.get("email")))).containsExactly(1);
    }

    private void insert(int shard, String fields) {
        users.insertOne(doc("{k: %d, %s}", keys.get(shard), fields));
    }
}
