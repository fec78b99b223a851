package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.UpdateOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.memory.Workspace;
import org.ostraca.script.Host;
import org.ostraca.script.Script;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.Checkout;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.harness.SharedSession;
import org.ostraca.storage.EngineKind;
import org.ostraca.tools.backup.Backup;
import org.ostraca.tools.backup.Restore;

/** Procedures, triggers and the JavaScript of queries. Both collections of a test are sharded by {@code k}. */
class ScriptingTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private final MongoCollection<Document> c = CLUSTER.sharded("k");
    private final MongoDatabase db = CLUSTER.databaseOf(c);
    private final MongoCollection<Document> log = db.getCollection("log");

    private Document run(String command, Object... arguments) {
        Document reply = db.runCommand(doc(command, arguments));
        assertThat(reply).doesNotContainKey("writeErrors");
        return reply;
    }

    private void shardLog() {
        Sharding.setKey(CLUSTER.client(), "shardCollection", log, "{k: 'hashed'}");
    }

    private void define(String body) {
        db.runCommand(doc("{createProcedure: 'p', replace: true}").append("body", body));
    }

    private Object call(String body) {
        define(body);
        return run("{callProcedure: 'p', collection: 'c', key: {k: 1}}").get("result");
    }

    private void trigger(String when, String on, String body) {
        db.runCommand(doc("{createTrigger: '%s', collection: 'c', when: '%s', on: %s, replace: true}", when, when, on)
                .append("body", body));
    }

    private static List<Document> stored(MongoCollection<Document> collection) {
        return all(collection.find().sort(doc("{_id: 1}")));
    }

    private List<Integer> ids(String filter) {
        return all(c.find(doc(filter)).sort(doc("{_id: 1}")).map(found -> found.getInteger("_id")));
    }

    private void fill(int count) {
        c.insertMany(IntStream.range(0, count)
                .mapToObj(id -> doc("{_id: %d, k: %d, v: %d}", id, id, id))
                .toList());
    }

    /** The sandbox stands in for mongosh, and its {@code db} carries the commands. */
    @Test
    void theExamplesOfTheManualRun() throws IOException {
        List<String> examples = Pattern.compile("```js\\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Checkout.file("docs/procedures.md")))
                .results()
                .map(match -> match.group(1).replaceAll("(?m)^(.+?)\\s+// => (.+)$", "assert($1 === $2)"))
                .toList();
        assertThat(examples).hasSize(4);
        Host host =
                new Host(SystemEnv.INSTANCE, Workspace.UNSHARED, () -> {}, (database, method, given) -> CLUSTER.client()
                        .getDatabase(database)
                        .runCommand(given.get(0).asDocument(), BsonDocument.class));
        String shell =
                "const to = name => command => globalThis.db[name].findOne(command), db = {getName: () => 'manual', runCommand: to('manual'), adminCommand: to('admin')};";
        try (WorkerPool pool = new WorkerPool(SystemEnv.INSTANCE, "shell", 1)) {
            examples.forEach(example -> pool.submit(() -> new Script("function () {" + shell + example + "}", true)
                            .call(host, List.of(), RawDocument.EMPTY))
                    .join());
        }
    }

    @Test
    void whereAndFunctionWorkInReadsAndWrites() {
        fill(8);
        assertThat(ids("{$where: 'this.v > 5'}")).containsExactly(6, 7);
        assertThat(ids("{_id: 3, k: 3, $where: 'function () { return obj.v == 3 }'}"))
                .containsExactly(3);
        String twice = "{$function: {body: 'function (v) { return NumberInt(2 * v) }', args: [%s], lang: 'js'}}";
        assertThat(run("{find: 'c', filter: {$expr: {$eq: ['$v', '$$x']}}, let: {x: %s}}", twice.formatted(2))
                        .get("cursor", Document.class)
                        .getList("firstBatch", Document.class))
                .containsExactly(doc("{_id: 4, k: 4, v: 4}"));
        assertThat(c.updateMany(doc("{$where: 'this.v > 5'}"), docs("[{$set: {v: " + twice.formatted("'$v'") + "}}]"))
                        .getModifiedCount())
                .isEqualTo(2);
        assertThat(c.findOneAndDelete(doc("{$where: 'this.v == 14'}"))).isEqualTo(doc("{_id: 7, k: 7, v: 14}"));
        run("{create: 'capped', capped: true, size: 4096}");
        run("{insert: 'capped', documents: [{_id: 1, v: 1}, {_id: 2, v: 2}]}");
        assertThat(run("{update: 'capped', updates: [{q: {$where: 'this.v'}, u: {$inc: {v: 1}}, multi: true}]}")
                        .getInteger("nModified"))
                .isEqualTo(2);
        assertFails(139, "SyntaxError", () -> ids("{v: -1, $or: [{v: -2}, {$where: 'function( {'}]}"));
        assertFails(139, "SyntaxError", () -> c.deleteMany(doc("{v: -1, $where: 'function( {'}")));
        c.updateOne(
                doc("{_id: 20}"), docs("[{$set: {k: " + twice.formatted(10) + "}}]"), new UpdateOptions().upsert(true));
        assertThat(ids("{k: 20}")).containsExactly(20);
        assertFails(4660800, "validator", () -> run("{collMod: 'c', validator: {$expr: %s}}", twice.formatted(1)));
        assertFails(50, "maxTimeMS", () -> run("{find: 'c', filter: {$where: 'for (;;);'}, maxTimeMS: 50}"));
    }

    @Test
    void accumulatorsAndMapReduceMergeWhatShardsFound() {
        fill(8);
        assertThat(all(c.aggregate(docs("""
            [{$group: {_id: null, r: {$accumulator: {init: 'function () { return 100 }', accumulate: 'function (s, v) { return s + v }',
              accumulateArgs: ['$v'], merge: 'function (a, b) { return a + b - 100 }', finalize: 'function (s) { return -s }'}}}}]""")))).containsExactly(doc("{_id: null, r: -128.0}"));
        String job =
                "{mapReduce: 'c', map: 'function () { emit(this.v %% n, this.v) }', reduce: 'function (k, v) { return Array.sum(v) }', scope: {n: 2}, out: %s}";
        assertThat(run(job, "{inline: 1}").getList("results", Document.class))
                .containsExactlyInAnyOrderElementsOf(docs("[{_id: 0.0, value: 12.0}, {_id: 1.0, value: 16.0}]"));
        run(job, "'log'");
        run(job, "{reduce: 'log'}");
        assertThat(stored(log)).isEqualTo(docs("[{_id: 0.0, value: 24.0}, {_id: 1.0, value: 32.0}]"));
    }

    @Test
    void aProcedureHasTheShellsMethodsInItsLogicalShard() {
        c.insertOne(doc("{_id: 0, k: 2, v: 9}"));
        assertThat(call("""
            () => {
              db.c.insertMany([1, 2, 3].map(_id => ({_id, k: 1, v: _id})));
              return [db.c.updateMany({}, {$inc: {v: 1}}).modifiedCount, db.c.updateMany({_id: 4, k: 1}, {$set: {v: 0}}, {upsert: true}).upsertedCount,
                db.c.replaceOne({_id: 1}, {k: 1, v: 7}).matchedCount, db.c.findOneAndUpdate({_id: 2}, {$inc: {v: 2}}, {returnDocument: 'after'}).v,
                db.c.deleteMany({v: 0}).deletedCount, db.c.countDocuments(), db.c.find().sort({v: -1}).limit(2).map(d => d.v),
                db.c.aggregate([{$group: {_id: 1, v: {$sum: '$v'}}}]).next().v, db.c.findOne({_id: 0})];
            }"""))
                .isEqualTo(doc("{r: [3, 1, 1, 5, 1, 3, [7, 5], 16, null]}").get("r"));
    }

    @Test
    void aProcedureThatFailsChangesNothing() {
        shardLog();
        log.createIndex(doc("{u: 1}"), new IndexOptions().unique(true));
        log.insertOne(doc("{_id: 0, k: 2, u: 0}"));
        run("{create: 'plain'}");
        String start = "() => { db.c.insertOne({_id: 1, k: 1});\n";
        assertFails(139, "Error: no (line 2,", () -> call(start + "throw new Error('no') }"));
        assertFails(72, "outside", () -> call(start + "db.c.insertOne({k: 2}) }"));
        assertFails(72, "outside", () -> call(start + "db.c.updateOne({}, {$set: {k: 2}}) }"));
        assertFails(72, "outside", () -> call(start + "try { db.c.updateOne({}, {$set: {k: 2}}) } catch {} }"));
        assertFails(72, "outside", () -> call(start + "db.c.updateOne({k: 2}, {$set: {v: 2}}, {upsert: true}) }"));
        assertFails(72, "outside", () -> call(start + "db.plain.findOne() }"));
        assertFails(72, "another collection", () -> call(start + "db.c.aggregate([{$unionWith: 'log'}]).next() }"));
        assertFails(11000, "duplicate", () -> call(start + "db.c.insertOne({_id: 1, k: 1}) }"));
        assertFails(11000, "duplicate", () -> call(start + "db.log.insertOne({k: 1, u: 0}) }"));
        assertFails(139, "line 2, column 9", () -> define(start + "var a = ; }"));
        assertFails(61, "'k'", () -> run("{callProcedure: 'p', collection: 'c'}"));
        assertFails(4, "no procedure", () -> run("{callProcedure: 'q', collection: 'c', key: {k: 1}}"));
        assertFails(26, "ns not found", () -> run("{callProcedure: 'p', collection: 'absent'}"));
        assertFails(73, "read-only", () -> run("{drop: 'system.procedures'}"));
        assertThat(stored(c)).isEmpty();
        call(start + "db.log.insertOne({k: 1, u: 1}) }");
        assertFails(11000, "duplicate", () -> log.insertOne(doc("{k: 3, u: 1}")));
    }

    @Test
    @Tag("long")
    void conflictingCallsAreRunAgainAndARetryIsNot() {
        c.insertOne(doc("{_id: 1, k: 1, j: 1, v: 0}"));
        define("() => { const v = db.c.findOne().v + 1; db.c.updateOne({}, {$set: {v}}); return v }");
        String command = "callProcedure: 'p', collection: 'c', key: {k: 1}";
        int calls;
        try (Background clients = new Background(4, client -> run("{" + command + "}"))) {
            clients.awaitMore(20);
            calls = (int) clients.finish();
        }
        SharedSession session = new SharedSession();
        assertThat(session.run(CLUSTER.client(), db.getName(), 1, command).get("result"))
                .isEqualTo(calls + 1);
        CLUSTER.reshard(c, "j");
        assertThat(session.run(CLUSTER.secondClient(), db.getName(), 1, command).get("result"))
                .isEqualTo(calls + 1);
        try (ClientSession undone = CLUSTER.client().startSession()) {
            undone.startTransaction();
            assertThat(db.runCommand(undone, doc("{callProcedure: 'p', collection: 'c', key: {j: 1}}"))
                            .get("result"))
                    .isEqualTo(calls + 2);
            undone.abortTransaction();
        }
        assertThat(c.find().first().get("v")).isEqualTo(calls + 1);
    }

    @Test
    void aScriptCatchesTheErrorsThatLeaveNothingHalfDone() {
        assertThat(call("""
            () => [
              () => db.c.insertMany([1, 1, 2].map(_id => ({_id, k: 1})), {ordered: false}),
              () => db.c.insertMany([3, 3, 4].map(_id => ({_id, k: 1}))),
              () => db.c.updateOne({_id: 1}, {$push: {k: 1}}),
              () => db.c.findOne({$no: 1})
            ].map(work => { try { work() } catch (error) { return error.keyValue?._id ?? error.codeName } })""")).isEqualTo(List.of(1, 3, "BadValue", "BadValue"));
        assertThat(ids("{}")).containsExactly(1, 2, 3);
        trigger("after", "['update']", "e => { throw 'no' }");
        for (String method : List.of("updateOne", "updateMany")) {
            assertFails(139, "no", () -> call("() => { try { db.c." + method + "({}, {$set: {v: 1}}) } catch {} }"));
        }
        assertThat(ids("{v: 1}")).isEmpty();
    }

    @Test
    void everyWriteHasAResultOfItsOwn() {
        c.insertOne(doc("{_id: 1, k: 1, v: 0}"));
        assertThat(call("""
     () => {
       const results = Array.from({length: 20}, () => db.c.updateOne({_id: 1}, {$inc: {v: 1}}));
       results.push(db.c.updateOne({_id: 1}, {$inc: {v: 0}}), db.c.updateOne({_id: 2}, {$inc: {v: 1}}));
       return results.map(result => result.matchedCount++ + result.modifiedCount).join('');
     }""")).isEqualTo("2".repeat(20) + "10");
    }

    @Test
    void anArgumentsGetterCanUseTheDatabase() {
        c.insertMany(List.of(doc("{_id: 1, k: 1, v: 0}"), doc("{_id: 2, k: 1, v: 7}")));
        call("() => db.c.updateOne({get _id() { return db.c.findOne({v: 0}, {_id: 1})._id }}, {$set: {v: 5}})");
        assertThat(ids("{v: 5}")).containsExactly(1);
    }

    /** Each call finds its predecessor's document through a multikey index, while that may still be in flight. */
    @Test
    void callsBuildOnEachOther() {
        c.createIndex(doc("{k: 1, n: 1}"));
        define("""
            () => {
              const n = db.c.countDocuments({n: {$gte: 0}}, {hint: 'k_1_n_1'});
              db.c.insertOne({_id: n, k: 1, n: [n, n + 0.5]});
            }""");
        long calls;
        try (Background clients =
                new Background(4, client -> run("{callProcedure: 'p', collection: 'c', key: {k: 1}}"))) {
            clients.awaitMore(20);
            calls = clients.finish();
        }
        assertThat(ids("{}")).isEqualTo(IntStream.range(0, (int) calls).boxed().toList());
    }

    @Test
    void everyKindOfWriteFiresTriggersOnce() {
        shardLog();
        trigger("before", "['insert', 'update']", "e => ({...e.document, n: (e.previous?.n ?? 0) + 1})");
        trigger(
                "after",
                "['insert', 'update', 'delete']",
                "e => db.log.insertOne({k: (e.previous ?? e.document).k, o: e.operation})");
        fill(8);
        MongoCollection<Document> other = CLUSTER.onSecondRouter(c);
        other.updateMany(doc("{}"), doc("{$inc: {v: 1}}"));
        other.updateOne(doc("{_id: 0}"), doc("{$set: {v: 1}}"));
        other.replaceOne(doc("{_id: 1}"), doc("{k: 1}"));
        run(
                "{update: 'c', updates: [{q: {_id: 8, k: 8}, u: {$set: {v: 0}}, upsert: true}, {q: {_id: 2}, u: {$set: {k: 20}}}]}");
        assertThat(run("{findAndModify: 'c', query: {k: 3}, update: {$inc: {v: 1}}, new: true}")
                        .getEmbedded(List.of("value", "n"), 0))
                .isEqualTo(3);
        c.aggregate(docs("[{$match: {_id: 4}}, {$set: {v: 0}}, {$merge: 'c'}]")).toCollection();
        call("() => db.c.updateMany({}, {$inc: {v: 1}})");
        try (ClientSession session = CLUSTER.client().startSession()) {
            session.withTransaction(() -> c.deleteMany(session, doc("{_id: {$in: [5, 6, 7]}}")));
        }
        assertThat(stored(c).stream().map(found -> found.get("n"))).containsExactly(2, 4, 3, 3, 3, 1);
        assertThat(all(log.aggregate(docs("[{$sortByCount: '$o'}]"))))
                .isEqualTo(docs("[{_id: 'update', count: 13}, {_id: 'insert', count: 9}, {_id: 'delete', count: 3}]"));
        assertFails(115, "triggers", () -> log.aggregate(docs("[{$out: 'c'}]")).toCollection());
    }

    @Test
    void aTriggerRefusesOnlyItsOwnWrite() {
        shardLog();
        trigger(
                "after",
                "['insert']",
                "({document: {_id, k}}) => { db.log.insertOne({_id, k}); if (_id % 3 == 1) throw 'no' }");
        List<Document> documents =
                IntStream.range(0, 6).mapToObj(id -> doc("{_id: %d, k: 1}", id)).toList();
        assertThatThrownBy(() -> c.insertMany(documents, new InsertManyOptions().ordered(false)))
                .isInstanceOfSatisfying(MongoBulkWriteException.class, error -> assertThat(
                                error.getWriteErrors().stream().map(each -> each.getIndex() + ":" + each.getCode()))
                        .containsExactly("1:139", "4:139"));
        assertThat(ids("{}")).containsExactly(0, 2, 3, 5);
        assertThat(stored(log)).isEqualTo(stored(c));
        trigger("before", "['insert']", "e => ({...e.document, k: 2})");
        assertFails(66, "shard key", () -> c.insertOne(doc("{_id: 9, k: 1}")));
        trigger("before", "['insert']", "e => db.log.insertOne(e.document)");
        assertFails(139, "can write", () -> c.insertOne(doc("{_id: 9, k: 1}")));
        trigger("before", "['insert']", "e => {}");
        assertFails(139, "must return", () -> c.insertOne(doc("{_id: 9, k: 1}")));
    }

    @Test
    void aProcedureHasItsCallersPrivileges() throws IOException {
        run("{createUser: 'reader', pwd: 'p', roles: ['read', 'dbAdmin']}");
        define("write => write ? db.c.insertOne({k: 1}) : db.c.countDocuments()");
        try (MongoClient client =
                MongoClients.create(CLUSTER.startRouter(true).replace("://", "://reader:p@") + "/" + db.getName())) {
            MongoDatabase guarded = client.getDatabase(db.getName());
            assertThat(guarded.runCommand(doc("{callProcedure: 'p', collection: 'c', key: {k: 1}, args: [false]}"))
                            .get("result"))
                    .isEqualTo(0);
            assertFails(
                    13,
                    "lacks insert",
                    () -> guarded.runCommand(doc("{callProcedure: 'p', collection: 'c', key: {k: 1}, args: [true]}")));
            assertFails(
                    13,
                    "lacks createTrigger",
                    () -> guarded.runCommand(doc(
                            "{createTrigger: 't', collection: 'c', when: 'after', on: ['insert'], body: 'e => 1'}")));
        }
    }

    @Test
    void aRouterCanTurnItOff() throws IOException {
        define("() => 1");
        trigger("after", "['insert']", "e => 1");
        run("{insert: 'log', documents: [{}]}");
        try (MongoClient client = MongoClients.create(CLUSTER.startRouterWithoutScripting())) {
            MongoDatabase off = client.getDatabase(db.getName());
            Stream.of(
                            "{find: 'log', filter: {$where: 'true'}}",
                            "{findAndModify: 'log', query: {$where: 'true'}, remove: true}",
                            "{findAndModify: 'c', update: {k: 1}, upsert: true}",
                            "{mapReduce: 'c', map: 'emit(1, 1)', reduce: '1', out: {inline: 1}}",
                            "{callProcedure: 'p', collection: 'log'}",
                            "{createProcedure: 'q', body: '() => 1'}")
                    .forEach(command -> assertFails(2, "--no-scripting", () -> off.runCommand(doc(command))));
        }
    }

    @Test
    void killOpStopsAProcedure() {
        define("() => { db.c.insertOne({k: 1}); for (;;); }");
        CompletableFuture<Void> call = Background.start(
                () -> assertFails(11601, "killed", () -> run("{callProcedure: 'p', collection: 'c', key: {k: 1}}")));
        MongoDatabase admin = CLUSTER.client().getDatabase("admin");
        Shards.await(() -> {
            admin.aggregate(docs("[{$currentOp: {}}, {$match: {'command.callProcedure': 'p'}}]"))
                    .forEach(running -> admin.runCommand(doc("{killOp: 1}").append("op", running.get("opid"))));
            return call.isDone();
        });
        call.join();
        assertThat(stored(c)).isEmpty();
    }

    @Test
    @Tag("long")
    void definitionsGoToANewShardAndThroughABackup(@TempDir Path folder) throws IOException {
        fill(8);
        define("() => db.c.updateOne({}, {$inc: {v: 1}}).modifiedCount");
        trigger("before", "['insert', 'update']", "e => ({...e.document, n: (e.document.n ?? 0) + 1})");
        Path archive = folder.resolve("archive");
        Backup.write(CLUSTER.uri() + "/" + db.getName(), archive, (done, total) -> {});
        try (LocalCluster target = new LocalCluster(EngineKind.MEMORY, 1)) {
            Restore.read(target.uri(), archive, false, (done, total) -> {});
            Shards shards = new Shards(target.client());
            shards.add();
            shards.awaitBalance();
            MongoDatabase restored = target.client().getDatabase(db.getName());
            assertThat(Sharding.countsByShard(restored.getCollection("c")))
                    .hasSize(2)
                    .doesNotContain(0);
            IntStream.range(0, 8)
                    .forEach(k -> restored.runCommand(doc("{callProcedure: 'p', collection: 'c', key: {k: %d}}", k)));
            assertThat(stored(restored.getCollection("c"))).hasSize(8).allMatch(found -> found.getInteger("n") == 1);
        }
    }
}
