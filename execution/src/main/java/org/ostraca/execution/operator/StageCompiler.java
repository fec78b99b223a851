package org.ostraca.execution.operator;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.value.FieldPath;
import org.ostraca.execution.spill.HeldDocuments;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.BucketAutoSpec;
import org.ostraca.query.stage.DocumentStages;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.GeoNearSpec;
import org.ostraca.query.stage.GraphLookupSpec;
import org.ostraca.query.stage.MergeSpec;
import org.ostraca.query.stage.OutputStages;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;
import org.ostraca.query.window.Densify;
import org.ostraca.query.window.WindowFields;

/** Makes the operator of a stage. */
record StageCompiler(ParseCache parsed, Environment environment, StageProfile profile)
        implements Stage.Visitor<UnaryOperator<DocumentStream>> {

    QueryContext context() {
        return parsed.context();
    }

    /** Runs stages on another collection. Without one, they make their own documents and run here. */
    DocumentStream read(@Nullable Foreign from, List<Stage> stages, QueryContext context) {
        Workspace part = context.workspace().nested();
        QueryContext inner = context.withWorkspace(part);
        try {
            return Streams.closing(
                    part,
                    from == null
                            ? nested(stages, new ParseCache(inner)).run(() -> null)
                            : environment.read(from, stages, inner, profile));
        } catch (RuntimeException e) {
            part.close();
            throw e;
        }
    }

    Pipeline nested(List<Stage> stages, ParseCache inner) {
        return Pipeline.within(profile, stages, inner, environment);
    }

    private static UnaryOperator<DocumentStream> mapping(UnaryOperator<BsonDocument> change) {
        return input -> Streams.map(input, change);
    }

    /** Does all its work when the first document is asked for. */
    private static UnaryOperator<DocumentStream> blocking(Function<DocumentStream, List<BsonDocument>> work) {
        return input ->
                Streams.closing(input, Streams.deferred(() -> DocumentStream.of(work.apply(Streams.unclosed(input)))));
    }

    /** The same, for work whose results stay reserved until the stream is closed. */
    private UnaryOperator<DocumentStream> holding(
            String owner, BiFunction<DocumentStream, Reservation, List<BsonDocument>> work) {
        return input -> {
            Workspace part = context().workspace().nested();
            return Streams.closing(
                    part,
                    blocking(all -> work.apply(all, new Reservation(owner, part)))
                            .apply(input));
        };
    }

    private static UnaryOperator<DocumentStream> sink(Consumer<DocumentStream> write) {
        return blocking(input -> {
            write.accept(input);
            return List.of();
        });
    }

    @Override
    public UnaryOperator<DocumentStream> match(Stage.Match stage) {
        Filter filter = parsed.filter(stage.filter());
        return input -> Streams.keep(input, filter::matches);
    }

    @Override
    public UnaryOperator<DocumentStream> project(Stage.Project stage) {
        return mapping(parsed.reshaping(stage));
    }

    @Override
    public UnaryOperator<DocumentStream> replaceRoot(Stage.ReplaceRoot stage) {
        return mapping(parsed.reshaping(stage));
    }

    @Override
    public UnaryOperator<DocumentStream> redact(Stage.Redact stage) {
        Function<BsonDocument, @Nullable BsonDocument> redaction = DocumentStages.redaction(stage, context());
        return input -> Streams.flatMap(input, document -> Streams.of(Stream.ofNullable(redaction.apply(document))));
    }

    @Override
    public UnaryOperator<DocumentStream> unwind(Stage.Unwind stage) {
        Unwinding unwinding = new Unwinding(stage, context());
        return input -> Streams.flatMap(input, unwinding::apply);
    }

    @Override
    public UnaryOperator<DocumentStream> sort(Stage.Sort stage) {
        SortOrder order = parsed.order(stage);
        return input -> new SortedStream(input, order::key, stage.limit(), context());
    }

    @Override
    public UnaryOperator<DocumentStream> limit(Stage.Limit stage) {
        return input -> Streams.window(input, stage.skip(), stage.count());
    }

    @Override
    public UnaryOperator<DocumentStream> sample(Stage.Sample stage) {
        return holding(
                "$sample",
                (input, memory) -> Sampling.of(
                        input,
                        stage,
                        environment.sampledFrom(),
                        memory,
                        context().env().random()));
    }

    @Override
    public UnaryOperator<DocumentStream> group(Stage.Group stage) {
        Grouping grouping = parsed.grouping(stage);
        return input -> new GroupStream(grouping, stage.phase(), context(), input);
    }

    @Override
    public UnaryOperator<DocumentStream> bucketAuto(Stage.BucketAuto stage) {
        return holding(
                "The output of $bucketAuto",
                new AutoBuckets(BucketAutoSpec.parse(stage.spec(), context()), context())::run);
    }

    @Override
    public UnaryOperator<DocumentStream> setWindowFields(Stage.SetWindowFields stage) {
        WindowFields windows = new WindowFields(stage.spec(), context());
        return input -> new WindowStream(windows, context(), input);
    }

    @Override
    public UnaryOperator<DocumentStream> densify(Stage.Densify stage) {
        Densify densify = new Densify(stage.spec(), context());
        return input -> new HeldDocuments("$densify", context(), input, densify::apply);
    }

    @Override
    public UnaryOperator<DocumentStream> lookup(Stage.Lookup stage) {
        return new LookupJoin(stage, this)::run;
    }

    @Override
    public UnaryOperator<DocumentStream> graphLookup(Stage.GraphLookup stage) {
        return mapping(new GraphSearch(
                GraphLookupSpec.parse(stage.spec(), context()),
                this,
                new Reservation("$graphLookup", context().workspace()))::join);
    }

    @Override
    public UnaryOperator<DocumentStream> unionWith(Stage.UnionWith stage) {
        return input -> {
            DocumentStream other = Streams.deferred(() -> read(stage.from(), stage.pipeline(), context()));
            Deque<DocumentStream> parts = new ArrayDeque<>(List.of(Streams.unclosed(input), other));
            return Streams.closing(input, Streams.concat(parts::poll));
        };
    }

    @Override
    public UnaryOperator<DocumentStream> facet(Stage.Facet stage) {
        return holding("The output of $facet", new Facets(stage, this)::run);
    }

    @Override
    public UnaryOperator<DocumentStream> geoNear(Stage.GeoNear stage) {
        // The optimizer has made its search the filter, unless the pipeline has no collection to search.
        return input -> {
            throw ErrorCode.ILLEGAL_OPERATION.error("$geoNear must be the first stage on a collection");
        };
    }

    @Override
    public UnaryOperator<DocumentStream> distances(Stage.Distances stage) {
        return mapping(new GeoNearSpec(stage.spec(), context())::measure);
    }

    @Override
    public UnaryOperator<DocumentStream> vectorSearch(Stage.VectorSearch stage) {
        return input -> {
            throw ErrorCode.ILLEGAL_OPERATION.error("A vector search must be the first stage on a collection");
        };
    }

    @Override
    public UnaryOperator<DocumentStream> rankFusion(Stage.RankFusion stage) {
        return input -> Streams.closing(input, RankFusion.of(stage, this));
    }

    @Override
    public UnaryOperator<DocumentStream> documents(Stage.Documents stage) {
        Expression array = parsed.expression(stage.expression());
        return blocking(input -> DocumentStages.documentsOf(array));
    }

    @Override
    public UnaryOperator<DocumentStream> report(Stage.Report stage) {
        return input -> Streams.closing(input, Streams.deferred(() -> environment.source(stage.name(), stage.spec())));
    }

    @Override
    public UnaryOperator<DocumentStream> out(Stage.Out stage) {
        return sink(input -> environment.out(stage, input));
    }

    @Override
    public UnaryOperator<DocumentStream> merge(Stage.Merge stage) {
        MergeSpec spec = OutputStages.merge(stage.spec(), context());
        return sink(input -> environment.merge(spec, input, context()));
    }

    @Override
    public UnaryOperator<DocumentStream> dropMetadata(Stage.DropMetadata stage) {
        return mapping(Metadata::without);
    }

    @Override
    public UnaryOperator<DocumentStream> keepFields(Stage.KeepFields stage) {
        return input -> Streams.keepFields(
                input, PathSet.of(stage.paths().stream().map(FieldPath::of).toList()));
    }

    @Override
    public UnaryOperator<DocumentStream> findProjection(Stage.FindProjection stage) {
        Query find = Query.matching(stage.filter())
                .sorted(stage.sort())
                .projected(stage.projection())
                .returningKeys(stage.keysOnly());
        return mapping(new PreparedQuery(find, context())::project);
    }

    @Override
    public UnaryOperator<DocumentStream> count(Stage.Count stage) {
        return blocking(input -> {
            long total = stage.phase() == Stage.Phase.MERGE
                    ? input.toList().stream()
                            .mapToLong(count -> count.getInt64(Query.VALUE).getValue())
                            .sum()
                    : Streams.drain(input);
            long afterSkip = Math.max(0, total - stage.skip());
            return List.of(Query.counted(stage.limit() == 0 ? afterSkip : Math.min(afterSkip, stage.limit())));
        });
    }

    @Override
    public UnaryOperator<DocumentStream> distinct(Stage.Distinct stage) {
        return input -> stage.phase() == Stage.Phase.MERGE
                ? DistinctValues.merge(input, context())
                : DistinctValues.at(stage.path(), input, context());
    }
}
