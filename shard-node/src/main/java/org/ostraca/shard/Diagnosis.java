package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.link.Done;

/** Says what a node's replicas are doing, and lets routers ask each other the same. */
record Diagnosis(Replicas replicas, WorkerPool pool, Switchboard switchboard) implements DiagnosisRequest.Handler {
    @Override
    public CompletableFuture<DiagnosisRequest.Questions> awaitQuestions(DiagnosisRequest.AwaitQuestions request) {
        return switchboard.await(request);
    }

    @Override
    public CompletableFuture<Done> giveAnswer(DiagnosisRequest.GiveAnswer request) {
        switchboard.answer(request);
        return completedFuture(Done.DONE);
    }

    @Override
    public CompletableFuture<DiagnosisRequest.Answers> askRouters(DiagnosisRequest.AskRouters request) {
        return switchboard.ask(request);
    }

    @Override
    public CompletableFuture<DiagnosisRequest.Work> reportWork(DiagnosisRequest.ReportWork request) {
        return pool.submit(() -> new DiagnosisRequest.Work(
                shards().flatMap(shard -> shard.scans(request.stoppedOperation()).stream())
                        .toList(),
                request.stoppedOperation() != 0
                        ? List.of()
                        : shards().flatMap(shard -> shard.transactions().stream())
                                .toList()));
    }

    @Override
    public CompletableFuture<DiagnosisRequest.IndexUses> reportIndexUse(DiagnosisRequest.ReportIndexUse request) {
        return pool.submit(() -> new DiagnosisRequest.IndexUses(
                shards().flatMap(ShardReplica::indexUse).toList()));
    }

    private Stream<ShardReplica> shards() {
        return replicas.shards().values().stream();
    }
}
