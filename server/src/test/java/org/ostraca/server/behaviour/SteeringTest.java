package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

class SteeringTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private static final Shards ADMIN = new Shards(CLUSTER.client());
    private static final String FIND = "{find: 'c', filter: {a: 1, b: 1}}";

    private final MongoDatabase database = CLUSTER.newDatabase();

    @BeforeEach
    void fill() {
        MongoCollection<Document> items = database.getCollection("c");
        items.insertMany(IntStream.range(0, 40)
                .mapToObj(i -> doc("{a: %d, b: %d}", i, i % 2))
                .toList());
        items.createIndex(doc("{a: 1}"));
        items.createIndex(doc("{b: 1}"));
    }

    private Document run(String command, Object... arguments) {
        return database.runCommand(doc(command, arguments));
    }

    private int examined(String command) {
        return run("{explain: %s}", command)
                .get("executionStats", Document.class)
                .get("totalDocsExamined", Number.class)
                .intValue();
    }

    private Document set(String settings) {
        return ADMIN.admin(
                "{setQuerySettings: {find: 'c', filter: {b: 7, a: 7}, $db: '%s'}, settings: %s}",
                database.getName(), settings);
    }

    private String allowing(String indexes) {
        return "{indexHints: {ns: {db: '%s', coll: 'c'}, allowedIndexes: %s}}".formatted(database.getName(), indexes);
    }

    @Test
    void querySettingsChooseTheIndexOrRejectTheShape() {
        assertThat(examined(FIND)).isEqualTo(1);
        String hash = set(allowing("['b_1']")).getString("queryShapeHash");
        assertThat(run("{explain: %s}", FIND).getString("queryShapeHash")).isEqualTo(hash);
        assertThat(examined(FIND)).isEqualTo(20);
        assertThat(examined("{find: 'c', filter: {a: 1, b: 1}, hint: 'a_1'}")).isEqualTo(20);
        assertFails(15959, "", () -> run("{aggregate: 'c', pipeline: [{$match: 5}], cursor: {}}"));
        assertThat(examined("{find: 'c', filter: {a: 1, b: {$gte: 1}}}")).isEqualTo(1);
        set(allowing("[{$natural: 1}]"));
        assertThat(examined(FIND)).isEqualTo(40);
        assertThat(database.getCollection("c").find(doc("{a: 1, b: 1}"))).hasSize(1);
        assertThat(ADMIN.admin("{setQuerySettings: '%s', settings: {reject: true}}", hash)
                        .get("settings", Document.class))
                .containsOnlyKeys("indexHints", "reject");
        assertCode(411, () -> run(FIND));
        assertThat(CLUSTER.client().getDatabase("admin").aggregate(List.of(doc("{$querySettings: {}}"))))
                .extracting(rule -> rule.getString("queryShapeHash"))
                .containsExactly(hash);
        ADMIN.admin("{removeQuerySettings: '%s'}", hash);
        run(FIND);
        assertThat(examined(FIND)).isEqualTo(1);
    }

    @Test
    void anIndexFilterSteersEveryCommandUntilItsCollectionIsDropped() {
        run("{planCacheSetFilter: 'c', query: {a: 'x', b: 'y'}, indexes: [{b: 1}]}");
        assertThat(List.of(
                        FIND,
                        "{count: 'c', query: {a: 1, b: 1}}",
                        "{delete: 'c', deletes: [{q: {a: 1, b: 1}, limit: 0}]}",
                        "{aggregate: 'c', pipeline: [{$match: {a: 1, b: 1}}], cursor: {}}"))
                .allSatisfy(command -> assertThat(run("{explain: %s}", command).toJson())
                        .contains("\"indexFilterSet\": true", "b_1")
                        .doesNotContain("a_1"));
        assertThat(run("{planCacheListFilters: 'c'}").getList("filters", Document.class))
                .containsExactly(doc("{query: {a: 'x', b: 'y'}, sort: {}, projection: {}, indexes: [{b: 1}]}"));
        run("{planCacheClearFilters: 'c'}");
        assertThat(examined(FIND)).isEqualTo(1);
        run("{planCacheSetFilter: 'c', query: {a: 1, b: 1}, indexes: ['b_1']}");
        database.getCollection("c").drop();
        fill();
        assertThat(examined(FIND)).isEqualTo(1);
        assertThat(run("{planCacheListFilters: 'c'}").getList("filters", Document.class))
                .isEmpty();
    }

    @Test
    void badRulesAreRefused() {
        assertCode(8727502, () -> set("{}"));
        assertCode(7746604, () -> set("{reject: false}"));
        assertCode(16, () -> ADMIN.admin("{removeQuerySettings: 'AB'}"));
        assertCode(7746402, () -> ADMIN.admin("{setQuerySettings: {count: 'c', $db: 'd'}, settings: {reject: true}}"));
        assertCode(
                7746606,
                () -> ADMIN.admin(
                        "{setQuerySettings: {find: 'c', filter: {_id: 1}, $db: 'd'}, settings: {reject: true}}"));
        assertCode(2, () -> set(allowing("['" + "x".repeat(300_000) + "']")));
        assertCode(2, () -> run("{planCacheSetFilter: 'c', query: {a: 1}, indexes: []}"));
        assertCode(2, () -> run("{planCacheSetFilter: 'none', query: {a: 1}, indexes: ['a_1']}"));
        assertCode(2, () -> run("{planCacheClear: 'c', sort: {a: 1}}"));
    }

    private static void assertCode(int code, ThrowingCallable command) {
        assertThatThrownBy(command).isInstanceOfSatisfying(MongoException.class, error -> assertThat(error.getCode())
                .isEqualTo(code));
    }
}
