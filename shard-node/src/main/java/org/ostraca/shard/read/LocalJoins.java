package org.ostraca.shard.read;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Optimizer;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.storage.versioned.VersionedStore;

/** Reads the other side of a join for one {@link Reading}, from the same logical shards and at the same time. */
final class LocalJoins implements Environment {

    private final VersionedStore store;
    private final AppliedState state;
    private final ReplicaVectors vectors;
    private final Scope scope;
    private final Evaluation evaluation;
    private final long time;
    private final Deadline deadline;
    private @Nullable DocumentScan input;
    private @Nullable Effort effort;
    private long units;

    LocalJoins(
            VersionedStore store,
            AppliedState state,
            ReplicaVectors vectors,
            Scope scope,
            Evaluation evaluation,
            long time,
            Deadline deadline) {
        this.store = store;
        this.state = state;
        this.vectors = vectors;
        this.scope = scope;
        this.evaluation = evaluation;
        this.time = time;
        this.deadline = deadline;
    }

    /** A join reads the stream to its end or closes it before it gives a result, so no pause finds it open. */
    @Override
    public DocumentStream read(Foreign from, List<Stage> stages, QueryContext context, StageProfile profile) {
        Evaluation.Joined joined = evaluation.joined().stream()
                .filter(each -> each.name().equals(from.collection()))
                .findFirst()
                .orElseThrow();
        LocalCollection collection = state.collection(joined.collection());
        if (collection == null) {
            throw Reading.dropped();
        }
        deadline.check();
        Query query = Optimizer.optimize(Query.ofPipeline(stages), new ParseCache(context));
        Scope byKey = collection
                .definition()
                .placement()
                .scopeOf(Filter.forFind(query.filter(), context), context.collation());
        Reading reading = new Reading(
                store,
                state,
                vectors,
                context.workspace(),
                new Target(joined.collection(), joined.version(), byKey.tokens().isEmpty() ? scope : byKey),
                query,
                new Evaluation(
                        context.collation().toDocument(),
                        context.variables(),
                        deadline.remainingMillis(),
                        evaluation.operation(),
                        false,
                        false,
                        List.of(),
                        evaluation.steering(),
                        evaluation.scriptsRefused()),
                new ReadPoint(time, new ReadTime(ReadTime.Kind.PINNED, time, joined.indexes()), null));
        DocumentStream results = reading.results();
        return new DocumentStream() {
            private boolean closed;

            @Override
            public @Nullable BsonDocument next() {
                return results.next();
            }

            @Override
            public void close() {
                if (!closed) {
                    closed = true;
                    results.close();
                    effort = reading.piece(false, reading.scan()::effort).plus(effort);
                    units += reading.takeUnits();
                    profile.examined(
                            reading.scan().keysExamined(),
                            reading.scan().documentsExamined(),
                            reading.scan().plan().indexNames());
                }
            }
        };
    }

    /** Names the scan that feeds the stages. */
    void beside(DocumentScan scan) {
        input = scan;
    }

    @Override
    public long sampledFrom() {
        return input == null ? 0 : input.sampledFrom();
    }

    @Nullable
    Effort effort() {
        return effort;
    }

    long units() {
        return units;
    }
}
