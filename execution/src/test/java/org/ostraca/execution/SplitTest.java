package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.ostraca.query.QueryContext;

/** Random pipelines give the same documents, to the byte, however the input is spread over shards. */
class SplitTest {
    private static final int SEEDS = 400;
    private static final QueryContext CONTEXT = QueryContext.simple();

    /** Sums of these overflow, cancel and change type. No two are equal, so none can stand in for another. */
    private static final BsonArray VALUES = BsonArray.parse(
            "[1, -3, 2147483647, NumberLong('9223372036854775807'), NumberLong('-9223372036854775805'), 0.5, 1e18, -1e18, NumberDecimal('2.25'), null, 'text']");

    private static final List<String> PER_DOCUMENT = List.of(
            "{$match: {k: {$gt: 0}}}",
            "{$set: {k: {$mod: ['$_id', 3]}}}",
            "{$match: {v: {$type: 'number'}}}",
            "{$unset: 'tags'}");

    /** Each leaves the documents in one definite order. */
    private static final List<String> ORDERING = List.of(
            "{$sort: {k: -1, _id: 1}}",
            "{$sort: {tags: 1, _id: -1}}, {$project: {k: 1}}",
            "{$group: {_id: '$k', sum: {$sum: '$v'}, mean: {$avg: '$v'}, n: {$count: {}}}}, {$sort: {_id: 1}}",
            "{$group: {_id: '$k', lo: {$min: '$v'}, hi: {$maxN: {n: 2, input: '$v'}}}}, {$sort: {_id: 1}}",
            "{$group: {_id: null, top: {$bottomN: {n: 3, sortBy: {_id: 1}, output: '$v'}}, mid: {$median: {input: '$v', method: 'approximate'}}}}",
            "{$unwind: '$tags'}, {$sortByCount: '$tags'}, {$sort: {_id: 1}}",
            "{$group: {_id: null, set: {$addToSet: '$v'}, all: {$push: '$k'}, spread: {$stdDevSamp: '$_id'}}}, {$project: {set: {$setUnion: '$set'}, all: {$size: '$all'}, spread: {$round: ['$spread', 6]}}}",
            "{$sort: {_id: 1}}, {$group: {_id: '$k', first: {$first: '$v'}, all: {$push: '$_id'}}}",
            "{$bucket: {groupBy: '$k', boundaries: [0, 2], default: 9}}",
            "{$lookup: {from: 'c', localField: 'k', foreignField: '_id', as: 'r'}}, {$sort: {_id: 1}}",
            "{$count: 'n'}");

    private static final List<String> PAGING =
            List.of("{$skip: 2}", "{$limit: 3}", "{$limit: 12}", "{$set: {x: 1}}", "{$match: {k: {$ne: 1}}}");

    @Test
    void splitPipelinesEqualUnsplitOnes() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            List<BsonDocument> documents = IntStream.range(0, random.nextInt(30))
                    .mapToObj(id -> document(id, random))
                    .toList();
            String stages = Stream.of(
                            pick(PER_DOCUMENT, random.nextInt(3), random),
                            pick(ORDERING, 1, random),
                            pick(PAGING, random.nextInt(4), random))
                    .flatMap(List::stream)
                    .collect(Collectors.joining(", ", "[", "]"));
            FakeEnvironment environment = new FakeEnvironment(documents);

            List<String> expected = FakeShards.bytes(environment.run(stages).toList());
            Collection<List<BsonDocument>> shards = documents.stream()
                    .collect(Collectors.groupingBy(document -> random.nextInt(4)))
                    .values();

            assertThat(FakeShards.bytes(FakeShards.run(stages, List.copyOf(shards), environment, rule -> {})))
                    .as("seed %d, several shards: %s", seed, stages)
                    .isEqualTo(expected);
            assertThat(FakeShards.bytes(FakeShards.run(stages, List.of(documents), environment, rule -> {})))
                    .as("seed %d, one shard: %s", seed, stages)
                    .isEqualTo(expected);
        }
    }

    private static BsonDocument document(int id, Random random) {
        return new BsonDocument("_id", new BsonInt32(id))
                .append("k", new BsonInt32(random.nextInt(4)))
                .append("v", VALUES.get(random.nextInt(VALUES.size())))
                .append("tags", new BsonArray(pick(VALUES, random.nextInt(3), random)));
    }

    private static <T> List<T> pick(List<T> choices, int count, Random random) {
        return random.ints(count, 0, choices.size()).mapToObj(choices::get).toList();
    }

    @Test
    void aSampleIsFairOverShardsOfUnequalSize() {
        List<BsonDocument> documents = IntStream.range(0, 100)
                .mapToObj(id -> new BsonDocument("_id", new BsonInt32(id)))
                .toList();
        List<List<BsonDocument>> shards = List.of(documents.subList(0, 10), documents.subList(10, 100));
        long ofSmallShard = Stream.generate(() ->
                        FakeShards.run("[{$sample: {size: 5}}]", shards, new FakeEnvironment(documents), rule -> {}))
                .limit(2_000)
                .flatMap(List::stream)
                .filter(document -> document.getInt32("_id").getValue() < 10)
                .count();

        assertThat(ofSmallShard)
                .as("of 10,000, with a standard deviation of 30")
                .isBetween(800L, 1_200L);
    }
}
