package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.base.memory.Workspace;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Optimizer;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;

/** With little memory, blocking stages give what they give with plenty, and leave nothing behind. */
class SpillTest {
    private static final long SEED = 4_417;
    private static final int STAGE_BYTES = 64 * 1024;
    private static final List<BsonDocument> DOCUMENTS = documents();
    private static final String EVERY_ACCUMULATOR = "{$group: {_id: '$k', sum: {$sum: '$v'}, avg: {$avg: '$v'},"
            + " first: {$first: '$_id'}, last: {$last: '$_id'}, min: {$min: '$v'}, max: {$max: '$o'},"
            + " all: {$push: '$_id'}, set: {$addToSet: '$few'}, merged: {$mergeObjects: '$o'}, n: {$count: {}},"
            + " lastN: {$lastN: {input: '$v', n: 2}}, top: {$topN: {n: 2, sortBy: {few: 1}, output: '$_id'}},"
            + " median: {$median: {input: '$v', method: 'approximate'}}}}";

    private final List<MapStore> stores = new ArrayList<>();
    private Workspace workspace = workspace(STAGE_BYTES);

    private Workspace workspace(long stageBytes) {
        return MemoryTree.limitingQueries(stageBytes, 4 * STAGE_BYTES, this::openStore)
                .queries()
                .open(1);
    }

    private static List<BsonDocument> documents() {
        Random random = new Random(SEED);
        return IntStream.range(0, 3_000)
                .mapToObj(id -> BsonDocument.parse("{_id: %d, k: %d%s, v: %d, few: %d, o: {f%d: %d}, pad: '%s'}"
                        .formatted(
                                id,
                                random.nextInt(500),
                                random.nextBoolean() ? ".0" : "",
                                random.nextInt(1_000),
                                random.nextInt(4),
                                random.nextInt(3),
                                id,
                                "x".repeat(id == 77 ? STAGE_BYTES / 8 : random.nextInt(60)))))
                .toList();
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(stores).allMatch(store -> store.closed);
        workspace.shrink();
        assertThat(workspace.reservedBytes()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{$sort: {k: -1}}]",
                "[{$sort: {few: 1}}, {$limit: 1500}]",
                "[{$sort: {v: 1}}, {$skip: 2000}, {$limit: 3}]",
                "[" + EVERY_ACCUMULATOR + ", {$sort: {_id: 1}}]",
                "[{$group: {_id: {a: '$k', b: '$o'}}}, {$sort: {_id: 1}}]",
                "[{$facet: {first: [{$limit: 2}], n: [{$count: 'n'}], last: [{$skip: 2998}]}}]",
                "[{$sortByCount: '$v'}, {$sort: {count: -1, _id: 1}}]",
                "[{$bucketAuto: {groupBy: '$v', buckets: 7, output: {first: {$first: '$_id'}, n: {$sum: 1}}}}]",
                "[{$setWindowFields: {partitionBy: '$k', sortBy: {v: 1}, output: {rank: {$rank: {}}}}}]"
            })
    void spillingChangesNoResult(String stages) {
        assertThat(text(open(stages, workspace))).isEqualTo(text(open(stages, Workspace.UNSHARED)));
        assertThat(stores).isNotEmpty();
    }

    @Test
    void runsTooManyForOneMergeAreMergedInPasses() {
        workspace = workspace(STAGE_BYTES / 8);
        assertThat(text(open("[{$sort: {few: 1}}]", workspace)))
                .isEqualTo(text(open("[{$sort: {few: 1}}]", Workspace.UNSHARED)));
        long once = DOCUMENTS.stream()
                .mapToLong(document -> RawDocument.of(document).byteLength())
                .sum();
        assertThat(stores.get(0).written).isGreaterThan(2 * once);
    }

    @Test
    void aShardPassesItsGroupsOnInsteadOfSpilling() {
        BsonValue spec = BsonDocument.parse(EVERY_ACCUMULATOR).get("$group");
        Stage partial = new Stage.Group(spec, Stage.Phase.PARTIAL);
        Stage merge = new Stage.Group(spec, Stage.Phase.MERGE);
        assertThat(open(List.of(partial), workspace).toList()).hasSizeGreaterThan(1_000);
        assertThat(stores).isEmpty();
        assertThat(text(open(List.of(partial, merge, new Stage.Sort(BsonDocument.parse("{_id: 1}"), 0)), workspace)))
                .isEqualTo(text(open("[" + EVERY_ACCUMULATOR + ", {$sort: {_id: 1}}]", Workspace.UNSHARED)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{$sort: {k: 1}}]",
                "[{$group: {_id: '$_id'}}]",
                "[{$facet: {n: [{$count: 'n'}]}}]",
                "[{$bucketAuto: {groupBy: '$v', buckets: 2}}]",
                "[{$setWindowFields: {partitionBy: '$k', output: {n: {$count: {}}}}}]"
            })
    void withoutTheDiskTheLimitIsAnError(String stages) {
        assertFails(stages, workspace.withoutDisk(), 292);
        assertThat(stores).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{$group: {_id: null, all: {$push: '$$ROOT'}}}]",
                "[{$bucketAuto: {groupBy: '$v', buckets: 1, output: {all: {$push: '$$ROOT'}}}}]",
                "[{$setWindowFields: {output: {n: {$count: {}}}}}]",
                "[{$facet: {all: [{$skip: 1}]}}]",
                "[{$sample: {size: 3000}}]",
                "[{$densify: {field: 'v', range: {step: 1, bounds: 'full'}}}]"
            })
    void whatCannotSpillIsRefusedWhenTheSharedMemoryRunsOut(String stages) {
        assertFails(stages, workspace, 146);
    }

    @Test
    void aSmallLimitNeedsNoDisk() {
        assertThat(open("[{$sort: {v: 1}}, {$limit: 50}]", workspace.withoutDisk())
                        .toList())
                .hasSize(50);
    }

    @Test
    void openCursorsDoNotUseUpTheMemory() {
        workspace = MemoryTree.limitingQueries(STAGE_BYTES, 24 * STAGE_BYTES, this::openStore)
                .queries()
                .open(1);
        List<DocumentStream> cursors = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            cursors.add(open("[{$match: {_id: {$gte: 2800}}}, {$sort: {v: 1}}]", workspace));
            assertThat(cursors.get(i).next()).isNotNull();
            assertThat(workspace.reservedBytes()).isLessThanOrEqualTo(24 * STAGE_BYTES);
        }
        assertThat(stores).hasSizeBetween(30, 39);
        cursors.subList(0, 20).forEach(DocumentStream::close);
        cursors.subList(20, 40).forEach(cursor -> assertThat(cursor.toList()).hasSize(199));
    }

    private void assertFails(String stages, Workspace memory, int code) {
        assertThatThrownBy(() -> open(stages, memory).toList())
                .isInstanceOfSatisfying(OstracaException.class, error -> assertThat(error.code())
                        .isEqualTo(code));
    }

    private static DocumentStream open(String stages, Workspace memory) {
        return open(
                new StageParser(new ParseCache(QueryContext.simple())).parse(FakeEnvironment.parse(stages)), memory);
    }

    private static DocumentStream open(List<Stage> stages, Workspace memory) {
        ParseCache parsed = new ParseCache(QueryContext.simple().withWorkspace(memory));
        Query query = Optimizer.optimize(Query.ofPipeline(stages), parsed);
        return new PreparedQuery(query, parsed.context()).run(DocumentStream.of(DOCUMENTS));
    }

    /** As text, so that the order of fields and the types of numbers count. */
    private static List<String> text(DocumentStream results) {
        return results.toList().stream().map(BsonDocument::toJson).toList();
    }

    private SpillStore openStore() {
        stores.add(new MapStore());
        return stores.get(stores.size() - 1);
    }
}
