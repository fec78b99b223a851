package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.DiagnosisRequest;

/** Passes questions between routers, which have no port for each other. Each keeps a request waiting at one node. */
final class Switchboard {
    private static final long POLL_MILLIS = 10_000;

    /** A router that has not come back this long after its request was answered is gone. */
    private static final long GONE_MILLIS = DiagnosisRequest.ANSWER_MILLIS;

    private final Env env;
    private final Map<UUID, Line> lines = new LinkedHashMap<>();
    private final Map<Long, CompletableFuture<DiagnosisRequest.Answer>> unanswered = new ConcurrentHashMap<>();
    private long asked;
    private boolean closed;

    /** The way to one router. */
    private final class Line {
        final List<DiagnosisRequest.Question> waiting = new ArrayList<>();
        final Deadline silence = new Deadline(env, 0);
        CompletableFuture<Boolean> ring = completedFuture(true);

        /** Whether its latest request has been answered. */
        boolean taken;

        boolean isGone() {
            return taken && silence.elapsedMillis() > GONE_MILLIS;
        }
    }

    Switchboard(Env env) {
        this.env = env;
        // A late answer to this node as it was before a restart must match no question.
        asked = env.hostMillis() << 16;
    }

    CompletableFuture<DiagnosisRequest.Questions> await(DiagnosisRequest.AwaitQuestions request) {
        Line line;
        CompletableFuture<Boolean> ring;
        synchronized (this) {
            if (closed) {
                throw ErrorCode.SHUTDOWN_IN_PROGRESS.error("The node is stopping");
            }
            lines.values().removeIf(Line::isGone);
            line = lines.computeIfAbsent(request.router(), first -> new Line());
            ring = request.waiting() && line.waiting.isEmpty()
                    ? env.completeOnTimeout(new CompletableFuture<>(), false, POLL_MILLIS)
                    : completedFuture(true);
            line.ring = ring;
            line.taken = false;
        }
        return ring.thenApply(rung -> take(line));
    }

    private synchronized DiagnosisRequest.Questions take(Line line) {
        DiagnosisRequest.Questions questions = new DiagnosisRequest.Questions(List.copyOf(line.waiting));
        line.waiting.clear();
        line.taken = true;
        line.silence.restart(0);
        return questions;
    }

    void answer(DiagnosisRequest.GiveAnswer given) {
        CompletableFuture<DiagnosisRequest.Answer> awaited = unanswered.get(given.question());
        if (awaited != null) {
            awaited.complete(given.answer());
        }
    }

    CompletableFuture<DiagnosisRequest.Answers> ask(DiagnosisRequest.AskRouters request) {
        List<CompletableFuture<Boolean>> rings = new ArrayList<>();
        List<CompletableFuture<Optional<DiagnosisRequest.Answer>>> answers = new ArrayList<>();
        synchronized (this) {
            lines.forEach((router, line) -> {
                if (!router.equals(request.asker()) && !line.isGone()) {
                    line.waiting.add(new DiagnosisRequest.Question(++asked, request.body()));
                    answers.add(expect(asked));
                    rings.add(line.ring);
                }
            });
        }
        rings.forEach(ring -> ring.complete(true));
        return Futures.all(answers)
                .thenApply(all -> new DiagnosisRequest.Answers(
                        all.stream().flatMap(Optional::stream).toList()));
    }

    private CompletableFuture<Optional<DiagnosisRequest.Answer>> expect(long question) {
        CompletableFuture<DiagnosisRequest.Answer> answer = new CompletableFuture<>();
        unanswered.put(question, answer);
        return env.completeOnTimeout(
                        answer.thenApply(Optional::of),
                        Optional.<DiagnosisRequest.Answer>empty(),
                        DiagnosisRequest.ANSWER_MILLIS)
                .whenComplete((given, failure) -> unanswered.remove(question));
    }

    /** Sends the routers to another node. */
    void close() {
        List<CompletableFuture<Boolean>> rings;
        synchronized (this) {
            closed = true;
            rings = lines.values().stream().map(line -> line.ring).toList();
        }
        rings.forEach(ring -> ring.complete(false));
    }
}
