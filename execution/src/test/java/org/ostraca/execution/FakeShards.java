package org.ostraca.execution;

import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.execution.operator.MergedStream;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.execution.operator.Streams;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Optimizer;
import org.ostraca.planner.plan.Split;
import org.ostraca.planner.plan.Splitter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.StageParser;

/** Runs a pipeline as a router would: rewritten, split, and sent to shards as bytes. */
final class FakeShards {

    private FakeShards() {}

    static List<BsonDocument> run(
            String stages, List<List<BsonDocument>> shards, FakeEnvironment environment, Consumer<String> fired) {
        return run(FakeEnvironment.parse(stages), shards, environment, QueryContext.simple(), fired);
    }

    static List<BsonDocument> run(
            List<BsonDocument> stages,
            List<List<BsonDocument>> shards,
            FakeEnvironment environment,
            QueryContext context,
            Consumer<String> fired) {
        ParseCache parsed = new ParseCache(context);
        Query query = new Optimizer(parsed, fired).rewrite(Query.ofPipeline(new StageParser(parsed).parse(stages)));
        Split split = shards.size() == 1
                ? Splitter.forOneShard(query, List.of(), parsed)
                : Splitter.forShards(query, List.of(), parsed);
        Query sent = Records.fromBytes(Records.toBytes(split.shards()), Query.class);
        List<DocumentStream> streams = shards.stream()
                .map(shard -> Streams.map(
                        new PreparedQuery(sent, parsed.context()).run(DocumentStream.of(shard)), RawDocument::of))
                .toList();
        return new Pipeline(split.router(), parsed, environment)
                .run(MergedStream.of(streams, split, List.of(), parsed.context()))
                .toList();
    }

    /** So that the order of fields and the types of numbers count. */
    static List<String> bytes(List<BsonDocument> output) {
        return output.stream()
                .map(document -> document.toJson()
                        + HexFormat.of().formatHex(RawDocument.of(document).toBytes()))
                .toList();
    }
}
