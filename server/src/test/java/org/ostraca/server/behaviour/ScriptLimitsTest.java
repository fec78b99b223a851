package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** The limits of scripts that are nested, or that wait to run. */
class ScriptLimitsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 1);

    private final MongoCollection<Document> c = CLUSTER.sharded("k");
    private final MongoDatabase db = CLUSTER.databaseOf(c);

    private void define(String body) {
        db.runCommand(doc("{createProcedure: 'p'}").append("body", body));
    }

    private Document call(int maxTimeMillis) {
        return db.runCommand(doc("{callProcedure: 'p', collection: 'c', key: {k: 1}, maxTimeMS: %d}", maxTimeMillis));
    }

    /** Until the session's transaction ends, every try of the procedure conflicts, and waits to run again. */
    private ClientSession holdUpCalls() {
        c.insertOne(doc("{_id: 1, k: 1, v: 0}"));
        define("() => { db.c.updateOne({_id: 1}, {$inc: {v: 1}}); return db.c.findOne().v }");
        call(0);
        ClientSession session = CLUSTER.client().startSession();
        session.startTransaction();
        c.updateOne(session, doc("{_id: 1, k: 1}"), doc("{$set: {locked: true}}"));
        return session;
    }

    private void letTimePass() {
        assertFails(
                50,
                "maxTimeMS",
                () -> db.runCommand(doc("{find: 'c', filter: {$where: 'for (;;);'}, maxTimeMS: 150}")));
    }

    @Test
    void aTriggerHasAStackOfItsOwn() {
        String deep = "() => { const f = n => n ? 1 + f(n - 1) : (%s, 0); return f(700) }";
        define(deep.formatted("db.c.insertOne({k: 1})"));
        db.runCommand(doc("{createTrigger: 't', collection: 'c', when: 'after', on: ['insert']}")
                .append("body", deep.formatted("db.c.updateOne({}, {$set: {['a' + '.a'.repeat(90)]: 1}})")));
        assertThat(call(0).get("result")).isEqualTo(700);
        assertThat(c.countDocuments(doc("{'a.a': {$exists: true}}"))).isOne();
    }

    @Test
    void aCallDoesNotBeginAfterItsTimeLimit() {
        try (ClientSession holder = holdUpCalls()) {
            assertFails(50, "maxTimeMS", () -> call(50));
            letTimePass();
            holder.abortTransaction();
        }
        letTimePass();
        assertThat(c.find().first()).containsEntry("v", 1);
    }

    @Test
    void killOpStopsACallThatWaitsToRun() {
        MongoDatabase admin = CLUSTER.client().getDatabase("admin");
        List<Document> calls = docs("[{$currentOp: {}}, {$match: {'command.callProcedure': 'p'}}]");
        try (ClientSession holder = holdUpCalls()) {
            CompletableFuture<Void> call = Background.start(() -> assertFails(11601, "killed", () -> call(0)));
            Shards.await(() -> !all(admin.aggregate(calls)).isEmpty());
            admin.runCommand(doc("{killOp: 1}")
                    .append("op", all(admin.aggregate(calls)).get(0).get("opid")));
            holder.abortTransaction();
            call.join();
        }
        assertThat(c.find().first()).containsEntry("v", 1);
    }
}
