package org.ostraca.router.read;

import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.FieldPath;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.MergeSpec;
import org.ostraca.query.stage.Stage;
import org.ostraca.router.option.TimeSeriesOptions;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;
import org.ostraca.router.routing.Trace;
import org.ostraca.router.write.MergeWriter;
import org.ostraca.router.write.OutWriter;
import org.ostraca.router.write.WriteOptions;

/** What a pipeline reaches beyond its own input. Its methods run on the pool, and block. */
record RouterEnvironment(Reads reads, Namespace namespace, Operation operation, boolean bypassValidation)
        implements Environment {
    @Override
    public DocumentStream read(Foreign from, List<Stage> stages, QueryContext context, StageProfile profile) {
        Trace trace = operation.trace();
        Operation inner = (trace == null ? operation : operation.tracedBy(trace.within(profile))).within(context);
        return operation
                .env()
                .await(reads.open(
                        from.equals(Foreign.OWN) ? namespace : resolve(from.database(), from.collection()),
                        inner,
                        ReadSpec.of(Query.ofPipeline(stages)),
                        Reads.FirstBatch.STREAM))
                .stream();
    }

    @Override
    public boolean isIndexed(Foreign from, FieldPath path) {
        CollectionDefinition collection = operation
                .env()
                .await(reads.cluster().route(resolve(from.database(), from.collection())))
                .map(Route::collection)
                .orElse(null);
        String name = path.toString();
        return collection == null
                || !collection.kind().isStored()
                || (name.equals("_id") && collection.kind().hasIdIndex())
                || (collection.placement() instanceof ShardKey key
                        && (key.paths().equals(List.of(name))
                                || key.orderedPaths().indexOf(name) == 0))
                || collection.indexSpecs().stream()
                        .map(index -> index.keyPattern().getFirstKey())
                        .anyMatch(first -> first.equals(name) || first.endsWith("$**"));
    }

    @Override
    public DocumentStream source(String stageName, BsonValue spec) {
        return DocumentStream.of(reads.sources().read(stageName, spec, namespace, operation.id()));
    }

    @Override
    public void out(Stage.Out stage, DocumentStream documents) {
        new OutWriter(
                        reads.cluster(),
                        writingTo(
                                resolve(
                                        stage.target().database(),
                                        stage.target().collection()),
                                operation))
                .replaceWith(documents, TimeSeriesOptions.alone(stage.timeSeries()));
    }

    @Override
    public void merge(MergeSpec spec, DocumentStream documents, QueryContext context) {
        new MergeWriter(
                        reads.cluster(),
                        writingTo(resolve(spec.database(), spec.collection()), operation.within(context)),
                        spec,
                        context)
                .write(documents);
    }

    private Namespace resolve(@Nullable String database, String collection) {
        return Namespace.of(database == null ? namespace.database() : database, collection);
    }

    private WriteOptions writingTo(Namespace target, Operation writing) {
        target.checkCreatable();
        return new WriteOptions(target, writing, false, bypassValidation, null);
    }
}
