package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.MongoServerException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoIterable;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;

/** Sorts and groups that are far larger than the memory for queries, on three shards and their router. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SpillingTest {
    private static final int DOCUMENTS = 9_000;
    private static final int STAGE_BYTES = 128 * 1024;
    private static final List<Document> GROUP =
            List.of(doc("{$group: {_id: '$half', ranks: {$push: '$rank'}}}"), doc("{$sort: {_id: 1}}"));

    private final AtomicInteger opened = new AtomicInteger();
    private final AtomicInteger open = new AtomicInteger();
    private MemoryTree memory;
    private MongoCollection<Document> items;

    @AutoClose
    private final LocalCluster cluster =
            new LocalCluster(EngineKind.MEMORY, 3, Retention.standard(EngineKind.MEMORY), disk -> {
                memory = MemoryTree.limitingQueries(STAGE_BYTES, 32 * STAGE_BYTES, () -> counted(disk));
                return memory;
            });

    @BeforeAll
    void fill() {
        items = cluster.sharded("_id");
        items.insertMany(IntStream.range(0, DOCUMENTS)
                .mapToObj(id -> {
                    int rank = id * 7_919 % DOCUMENTS;
                    return doc("{_id: %d, rank: %d, half: %d}", id, rank, rank / 2);
                })
                .toList());
    }

    @AfterEach
    void nothingIsLeft() {
        await().until(() -> open.get() == 0 && memory.queries().reservedBytes() == 0);
        opened.set(0);
    }

    @Test
    void eachShardSpillsItsSort() {
        assertThat(all(items.find().sort(doc("{rank: 1}")).map(item -> item.getInteger("rank"))))
                .isEqualTo(IntStream.range(0, DOCUMENTS).boxed().toList());
        assertThat(opened).hasValue(3);
    }

    @Test
    void theRouterSpillsAGroup() {
        List<Document> groups = all(items.aggregate(GROUP));
        assertThat(groups).hasSize(DOCUMENTS / 2);
        for (int half = 0; half < groups.size(); half++) {
            assertThat(groups.get(half).getList("ranks", Integer.class))
                    .containsExactlyInAnyOrder(2 * half, 2 * half + 1);
        }
        assertThat(opened).hasValue(2);
    }

    @Test
    void aCursorThatIsClosedEarlyFreesItsFiles() {
        for (MongoIterable<Document> results : List.of(items.find().sort(doc("{rank: 1}")), items.aggregate(GROUP))) {
            try (MongoCursor<Document> cursor = results.batchSize(2).cursor()) {
                cursor.next();
                assertThat(open).hasPositiveValue();
            }
            nothingIsLeft();
        }
    }

    @Test
    void anErrorAfterASpillFreesItsFiles() {
        Document divides = doc("{$set: {x: {$divide: [1, {$subtract: ['$_id', 4000]}]}}}");
        assertFails(items.aggregate(List.of(GROUP.get(0), divides, GROUP.get(1))), 2);
        assertThat(opened).hasPositiveValue();
    }

    @Test
    void aClientCanRefuseTheDisk() {
        assertFails(items.find().sort(doc("{rank: 1}")).allowDiskUse(false), 292);
        assertFails(items.aggregate(GROUP).allowDiskUse(false), 292);
        assertThat(opened).hasValue(0);
    }

    private static void assertFails(MongoIterable<Document> results, int code) {
        assertThatThrownBy(() -> all(results))
                .isInstanceOfSatisfying(MongoServerException.class, error -> assertThat(error.getCode())
                        .isEqualTo(code));
    }

    private SpillStore counted(Supplier<SpillStore> disk) {
        SpillStore store = disk.get();
        opened.incrementAndGet();
        open.incrementAndGet();
        return new SpillStore() {
            @Override
            public long put(byte[] block) {
                return store.put(block);
            }

            @Override
            public byte[] take(long number) {
                return store.take(number);
            }

            @Override
            public void close() {
                store.close();
                open.decrementAndGet();
            }
        };
    }
}
