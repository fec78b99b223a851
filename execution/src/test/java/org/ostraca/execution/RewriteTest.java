package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.query.stage.RandomPipelines;

/** Random pipelines give the same documents in the same order with the rules and without. Try more with {@code -Dseeds=}. */
class RewriteTest {

    private static final int SEEDS = Integer.getInteger("seeds", 3_000);

    @Test
    void neitherRulesNorSplitsNorTheKindOfJoinChangeAResult() {
        Set<String> fired = new HashSet<>();
        int failing = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            RandomPipelines random = new RandomPipelines(seed);
            List<BsonDocument> documents = IntStream.range(0, 24)
                    .<BsonDocument>mapToObj(id -> RawDocument.of(BsonDocument.parse(random.document(id))))
                    .toList();
            String stages = random.pipeline();
            FakeEnvironment environment = new FakeEnvironment(documents);
            List<String> expected;
            try {
                // A first stage that is no filter makes a join ask for each document alone.
                expected = FakeShards.bytes(environment
                        .run(stages.replaceAll("(let: \\{[^}]*}, pipeline: \\[)", "$1{\\$skip: 0}, "))
                        .toList());
            } catch (OstracaException asWritten) {
                failing++;
                continue;
            }
            environment.indexed = seed % 2 == 0;
            // Shards that hold runs of the input merge into its order.
            for (List<List<BsonDocument>> shards : List.of(
                    List.of(documents),
                    List.of(documents.subList(0, 5), documents.subList(5, 15), documents.subList(15, 24)))) {
                String description = "seed %d, %d shards: %s".formatted(seed, shards.size(), stages);
                assertThat(assertDoesNotThrow(
                                () -> FakeShards.bytes(FakeShards.run(stages, shards, environment, fired::add)),
                                description))
                        .as(description)
                        .isEqualTo(expected);
            }
        }
        assertThat(failing).isLessThan(SEEDS / 20);
        assertThat(fired)
                .contains(
                        "FilterBeforeMapping",
                        "FilterBeforeUnwind",
                        "FilterBeforeGroup",
                        "InferFilter",
                        "SortBeforeStage",
                        "LimitBeforeMapping");
    }
}
