package org.ostraca.router.read;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.pipeline.Environment;
import org.ostraca.query.pipeline.MergeSpec;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.write.MergeWriter;
import org.ostraca.router.write.OutWriter;
import org.ostraca.router.write.WriteOptions;

/** What a pipeline reaches beyond its own input. Its methods run on the pool, and block. */
public record RouterEnvironment(Reads reads, Namespace namespace, Operation operation, boolean bypassValidation)
        implements Environment {
    @Override
    public DocumentStream aggregate(
            @Nullable String database, String collection, List<BsonDocument> stages, QueryContext context) {
        Namespace foreign = resolve(database, collection);
        Operation inner = operation.within(context);
        ReadPlan.Planner planner =
                ReadPlans.aggregate(stages, null, new RouterEnvironment(reads, foreign, inner, false));
        return Futures.await(reads.open(foreign, inner, planner, Reads.FirstBatch.STREAM)).stream();
    }

    @Override
    public DocumentStream source(String stageName, BsonValue spec) {
        return DocumentStream.of(reads.sources().read(stageName, spec, namespace, operation.id()));
    }

    @Override
    public void out(@Nullable String database, String collection, DocumentStream documents) {
        new OutWriter(reads.cluster(), writingTo(resolve(database, collection), operation)).replaceWith(documents);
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
