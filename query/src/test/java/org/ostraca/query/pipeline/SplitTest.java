package org.ostraca.query.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.sort.SortOrder;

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
            Pipeline pipeline = Pipeline.parse(FakeEnvironment.parse(stages), CONTEXT, environment);
            List<String> expected = bytes(environment.run(stages));
            Collection<List<BsonDocument>> shards = documents.stream()
                    .collect(Collectors.groupingBy(document -> random.nextInt(4)))
                    .values();

            assertThat(bytes(run(pipeline.split(), shards, environment)))
                    .as("seed %d, several shards: %s", seed, stages)
                    .isEqualTo(expected);
            assertThat(bytes(run(pipeline.splitForOneShard(), List.of(documents), environment)))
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

    private static DocumentStream run(Split split, Collection<List<BsonDocument>> shards, Environment environment) {
        List<BsonDocument> merged = new ArrayList<>();
        shards.forEach(shard ->
                runOnShard(split.shards(), shard).toList().forEach(document -> merged.add(RawDocument.of(document))));
        return Pipeline.parseInternal(split.mergeStages(), CONTEXT, environment)
                .run(sorted(DocumentStream.of(merged), split.mergeSort()));
    }

    private static DocumentStream runOnShard(Source source, List<BsonDocument> shard) {
        List<BsonDocument> matching = shard.stream()
                .filter(Filter.parse(source.filter(), CONTEXT)::matches)
                .toList();
        List<BsonDocument> head = sorted(DocumentStream.of(matching), source.sort()).toList().stream()
                .limit(source.limit() == 0 ? Long.MAX_VALUE : source.limit())
                .toList();
        return Pipeline.parseInternal(source.rest(), CONTEXT, Environment.NONE).run(DocumentStream.of(head));
    }

    private static DocumentStream sorted(DocumentStream input, @Nullable BsonDocument sort) {
        return sort == null ? input : SortOrder.parse(sort, CONTEXT).sort(input, 0);
    }

    private static List<String> bytes(DocumentStream output) {
        return output.toList().stream()
                .map(document -> document.toJson()
                        + HexFormat.of().formatHex(RawDocument.of(document).toBytes()))
                .toList();
    }
}
