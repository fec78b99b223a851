package org.ostraca.planner.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ostraca.base.bson.Doc;
import org.ostraca.planner.Query;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageDocuments;
import org.ostraca.query.stage.StageParser;

/**
 * Each rule has a file in {@code src/test/resources/rules}. A case is a line {@code fires PIPELINE} or {@code stays PIPELINE},
 * and under it the plan, indented. {@code -Drewrite} writes the plans anew.
 */
class GoldenPlansTest {

    private static final String INDENT = "    ";

    static List<String> rules() {
        return Optimizer.ruleNames();
    }

    @ParameterizedTest
    @MethodSource("rules")
    void plansAreAsWritten(String rule) throws IOException {
        Path file = Path.of("src/test/resources/rules", rule + ".txt");
        List<String> written = Files.readAllLines(file);
        List<String> actual = new ArrayList<>();
        for (String line :
                written.stream().filter(each -> !each.startsWith(INDENT)).toList()) {
            actual.add(line);
            if (line.startsWith("fires ") || line.startsWith("stays ")) {
                Set<String> fired = new HashSet<>();
                plan(line.substring("fires ".length()), fired).forEach(step -> actual.add(INDENT + step));
                assertThat(fired.contains(rule)).as(line).isEqualTo(line.startsWith("fires "));
            }
        }
        if (System.getProperty("rewrite") != null) {
            Files.write(file, actual);
        }

        assertThat(actual)
                .isEqualTo(written)
                .anyMatch(line -> line.startsWith("fires "))
                .anyMatch(line -> line.startsWith("stays "));
    }

    private static List<String> plan(String pipeline, Set<String> fired) {
        ParseCache parsed = new ParseCache(QueryContext.simple());
        List<BsonDocument> specs = new ArrayList<>(
                BsonArray.parse(pipeline).stream().map(BsonValue::asDocument).toList());
        // Stands for the command count on a view, which no client can write as a stage.
        boolean counts = specs.remove(new BsonDocument("count", new BsonInt32(1)));
        List<Stage> stages = new StageParser(parsed).parse(specs);
        if (counts) {
            stages.add(new Stage.Count(Stage.Phase.COMPLETE, 0, 0));
        }
        Query query = new Optimizer(parsed, fired::add).rewrite(Query.ofPipeline(stages));
        String path = query.distinctPath();
        BsonDocument scan = Doc.doc()
                .add("filter", query.filter().isEmpty() ? null : query.filter())
                .add("sort", query.sort())
                .add("skip", query.skip() == 0 ? null : Doc.count(query.skip()))
                .add("limit", query.limit() == 0 ? null : Doc.count(query.limit()))
                .add("firstOfEach", path == null ? null : new BsonString(path))
                .add("count", query.output() == Query.Output.COUNT ? BsonBoolean.TRUE : null)
                .build();
        return Stream.concat(
                        Stream.of("scan " + scan.toJson()),
                        StageDocuments.of(query.stages()).stream().map(BsonDocument::toJson))
                .toList();
    }
}
