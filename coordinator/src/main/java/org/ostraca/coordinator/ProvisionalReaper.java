package org.ostraca.coordinator;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Provisional;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.link.Done;

/** Settles the {@link Provisional} collections whose maker has gone quiet, or that are in a command's way. */
final class ProvisionalReaper {
    private static final long PERIOD_MILLIS = 1_000;

    /** A router that is alive ends a commit within milliseconds. */
    private static final long COMMIT_MILLIS = 2_000;

    /** A maker that is alive speaks for its draft every few seconds. */
    private static final long DRAFT_MILLIS = 20_000;

    private static final Duration READER_PATIENCE = Duration.ofSeconds(20);

    private final CatalogLeader catalogLeader;
    private final Coordinator coordinator;

    /** A new leader of the catalog starts these times anew. */
    private final Map<Provisional, Deadline> silences = new ConcurrentHashMap<>();

    private final Set<Provisional> settling = ConcurrentHashMap.newKeySet();

    ProvisionalReaper(CatalogLeader catalogLeader, Coordinator coordinator) {
        this.catalogLeader = catalogLeader;
        this.coordinator = coordinator;
    }

    void start() {
        Futures.repeat(() -> {
            reap();
            return catalogLeader.env.delay(PERIOD_MILLIS).thenApply(later -> !catalogLeader.hasEnded());
        });
    }

    Done keepDraft(Namespace draft) {
        silences.keySet().removeIf(mark -> mark.namespace().equals(draft) || draft.hasMakerOf(mark.namespace()));
        return Done.DONE;
    }

    private void reap() {
        List<Provisional> marks = catalogLeader.catalog.provisionals();
        silences.keySet().retainAll(Set.copyOf(marks));
        for (Provisional mark : marks) {
            if (silences.computeIfAbsent(mark, first -> new Deadline(catalogLeader.env, 0))
                                    .elapsedMillis()
                            > patienceMillis(mark)
                    && settling.add(mark)) {
                coordinator
                        .run(catalogLeader.env.newUuid(), settle(mark))
                        .whenComplete((outcome, failure) -> settling.remove(mark));
            }
        }
    }

    private static long patienceMillis(Provisional mark) {
        if (mark.transaction() == null) {
            return DRAFT_MILLIS;
        }
        return mark.isCommitting() ? COMMIT_MILLIS : Transaction.LIFE.toMillis();
    }

    private static Ddl.Settle settle(Provisional mark) {
        return new Ddl.Settle(mark.namespace(), mark.transaction());
    }

    /** What must be settled before the change. A plain command wins over a transaction, and a session over its past. */
    List<Ddl.Settle> inTheWayOf(Ddl ddl) {
        if (ddl instanceof Ddl.BeginCommit || ddl instanceof Ddl.Settle) {
            return List.of();
        }
        Set<String> locks = Set.copyOf(ddl.locks());
        return catalogLeader.catalog.provisionals().stream()
                .filter(mark -> locks.contains(mark.namespace().toString()) && yields(mark, ddl))
                .map(ProvisionalReaper::settle)
                .toList();
    }

    private static boolean yields(Provisional mark, Ddl ddl) {
        TransactionId maker = mark.transaction();
        if (maker == null) {
            return mark.namespace().isDraft()
                    ? ddl instanceof Ddl.Drop
                    : !(ddl instanceof Ddl.Rename rename && rename.draft());
        }
        return !(ddl instanceof Ddl.InTransaction create)
                || (maker.session().equals(create.transaction().session())
                        && maker.txnNumber() < create.transaction().txnNumber());
    }

    /** Completes when none of these names is in a commit, which a reader may neither see nor miss. */
    CompletableFuture<Void> awaitCommits(Predicate<Namespace> wanted) {
        Backoff backoff = new Backoff(catalogLeader.env, READER_PATIENCE);
        return Futures.repeat(() -> {
            if (catalogLeader.catalog.provisionals().stream()
                    .noneMatch(mark -> mark.isCommitting() && wanted.test(mark.namespace()))) {
                return completedFuture(false);
            }
            catalogLeader.checkNotEnded();
            if (backoff.exhausted()) {
                throw ErrorCode.EXCEEDED_TIME_LIMIT.error(
                        "A transaction that creates a collection is waiting for its decision: is a shard down?");
            }
            return backoff.pause().thenApply(later -> true);
        });
    }
}
