package org.ostraca.router.routing;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.link.MessageTypes;
import org.ostraca.link.Request;
import org.ostraca.link.RequestHandler;

/**
 * Asks every router, this one included. Routers have no port for each other: each keeps a request waiting at one node,
 * and a question goes to all nodes. So it needs no catalog, and no shard's leader.
 */
public final class Routers implements AutoCloseable {
    /** Longer than a node keeps a request waiting. */
    private static final long POLL_PATIENCE_MILLIS = 15_000;

    private static final long RETRY_MILLIS = 250;

    private final Cluster cluster;
    private final UUID id;
    private volatile String name = "localhost";
    private volatile @Nullable Function<BsonDocument, CompletableFuture<RawDocument>> answering;
    private volatile boolean joined;
    private volatile int node;

    /** One router's reply. */
    public record Reply<R>(String router, R value) {}

    /** The silent routers are members that gave no answer. */
    public record Replies<R>(List<Reply<R>> given, List<String> silent) {
        public Stream<R> values() {
            return given.stream().map(Reply::value);
        }
    }

    public Routers(Cluster cluster) {
        this.cluster = cluster;
        id = cluster.env().newUuid();
    }

    public void answerWith(MessageTypes types, RequestHandler handler) {
        answering = body -> types.answer(body, handler);
    }

    /** What reports call this router. */
    public String name() {
        return name;
    }

    public void rename(String newName) {
        name = newName;
    }

    /** From now on it asks the other routers too, and they reach it. It blocks for a moment. */
    public void join(String memberName) {
        name = memberName;
        node = cluster.env().random().nextInt(1 << 16);
        joined = true;
        cluster.env().await(cluster.env().completeOnTimeout(poll(false), true, DiagnosisRequest.ANSWER_MILLIS));
        Futures.repeat(() -> joined ? poll(true) : completedFuture(false));
    }

    private CompletableFuture<Boolean> poll(boolean waiting) {
        return Futures.attempt(() -> {
                    List<Member> nodes = cluster.members(Role.SHARD_NODE);
                    if (nodes.isEmpty()) {
                        return cluster.env().delay(RETRY_MILLIS).thenApply(later -> true);
                    }
                    String address =
                            nodes.get(Math.floorMod(node, nodes.size())).linkAddress();
                    return cluster.env()
                            .within(
                                    POLL_PATIENCE_MILLIS,
                                    call(address, new DiagnosisRequest.AwaitQuestions(id, waiting)),
                                    () -> ErrorCode.HOST_UNREACHABLE.error("The node is silent"))
                            .thenApply(asked -> {
                                asked.questions().forEach(question -> answer(question.body())
                                        .thenAccept(answer ->
                                                call(address, new DiagnosisRequest.GiveAnswer(question.id(), answer))));
                                return true;
                            });
                })
                .exceptionallyCompose(failure -> {
                    node = cluster.env().random().nextInt(1 << 16);
                    return cluster.env().delay(RETRY_MILLIS).thenApply(later -> true);
                });
    }

    private <R extends Record> CompletableFuture<R> call(String address, DiagnosisRequest<R> request) {
        return cluster.askNode(address, ReplicaGroup.CATALOG, request);
    }

    private CompletableFuture<DiagnosisRequest.Answer> answer(BsonDocument question) {
        return Futures.attempt(() -> requireNonNull(answering).apply(question))
                .handle((reply, failure) -> new DiagnosisRequest.Answer(
                        id,
                        name,
                        failure == null
                                ? reply
                                : RawDocument.of(OstracaException.from(failure).toDocument()),
                        failure != null));
    }

    public <R extends Record> CompletableFuture<Replies<R>> ask(Request<R> request) {
        return ask(request, false);
    }

    /** Fails if this router does, or if any finds the request unauthorized. This router's reply is the first. */
    public <R extends Record> CompletableFuture<Replies<R>> ask(Request<R> request, boolean onlyThis) {
        RawDocument question = RawDocument.of(MessageTypes.encode("", request));
        boolean alone = onlyThis || !joined;
        CompletableFuture<List<DiagnosisRequest.Answers>> others =
                alone ? completedFuture(List.of()) : cluster.askNodes(new DiagnosisRequest.AskRouters(id, question));
        return answer(question).thenCombine(others, (own, relayed) -> {
            Map<UUID, Reply<R>> replies = new LinkedHashMap<>();
            Stream.concat(Stream.of(own), relayed.stream().flatMap(answers -> answers.answers().stream()))
                    .forEach(answer -> {
                        if (!answer.failed()) {
                            replies.putIfAbsent(
                                    answer.router(),
                                    new Reply<>(answer.name(), MessageTypes.decodeReply(request, answer.body())));
                        } else if (answer.router().equals(id)
                                || OstracaException.fromDocument(answer.body()).is(ErrorCode.UNAUTHORIZED)) {
                            throw OstracaException.fromDocument(answer.body());
                        }
                    });
            List<String> answered = replies.values().stream().map(Reply::router).toList();
            return new Replies<>(
                    List.copyOf(replies.values()),
                    alone
                            ? List.of()
                            : cluster.members(Role.ROUTER).stream()
                                    .map(Member::name)
                                    .filter(member -> !answered.contains(member))
                                    .toList());
        });
    }

    @Override
    public void close() {
        joined = false;
    }
}
