package org.ostraca.shard.job;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.Ownership;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.GuardWriter;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** A shard's part in putting the cluster right after a recovery. */
final class RecoverySteps {
    private static final int TURN_BYTES = 2 * 1024 * 1024;

    private RecoverySteps() {}

    static JobRequest.Inventory inventory(VersionedStore store, AppliedState state) {
        List<Long> gone = new ArrayList<>();
        try (EngineCursor marks = store.scanPlain(Keys.gone(0), Keys.justAfter(Keys.gone(-1)))) {
            while (marks.next()) {
                gone.add(Keys.collectionOf(marks.key()));
            }
        }
        long keptUpTo;
        try (EngineCursor note = store.scanPlain(new byte[] {Keys.KEPT_UP_TO}, new byte[] {Keys.KEPT_UP_TO + 1})) {
            keptUpTo = note.next() ? ByteBuffer.wrap(note.value()).getLong() : 0;
        }
        Ownership ownership = state.ownership();
        return new JobRequest.Inventory(
                ownership.epoch(),
                ownership.buckets(),
                ownership.transit(),
                state.collections().stream()
                        .map(LocalCollection::holding)
                        .map(held -> new JobRequest.Kept(
                                held.definition(), held.phase(), held.epoch(), held.ranges(), held.indexesFrom()))
                        .toList(),
                gone,
                keptUpTo);
    }

    static CompletableFuture<JobRequest.Duplicates> writeGuards(ShardWriter writer, JobRequest.WriteGuards request) {
        Deque<Statement.Guard> left = new ArrayDeque<>(request.guards());
        List<Statement.Guard> taken = new ArrayList<>();
        return Futures.repeat(() -> JobSteps.partly(writer, draft -> {
                    LocalCollection collection = draft.collection(request.collection());
                    if (collection == null || collection.phase() != Phase.FENCED) {
                        throw JobSteps.overtaken();
                    }
                    draft.hold(JobSteps.checkOrder(collection, request.epoch()).after(request.epoch()));
                    if (request.guards().isEmpty()) {
                        deleteGuards(draft, collection);
                    }
                    long end = draft.changes().bytes() + (long) draft.env().stepSize(TURN_BYTES);
                    while (!left.isEmpty() && draft.changes().bytes() < end) {
                        write(new GuardWriter(draft, collection, null), left.remove(), taken);
                    }
                    return !left.isEmpty();
                }))
                .thenApply(written -> new JobRequest.Duplicates(taken));
    }

    private static void deleteGuards(Draft draft, LocalCollection collection) {
        for (Guards.Index index : collection.guards().indexes()) {
            byte[] prefix = Keys.guards(collection.id(), index.id());
            draft.changes().deleteRange(prefix, Keys.afterPrefix(prefix));
        }
    }

    private static void write(GuardWriter writer, Statement.Guard guard, List<Statement.Guard> taken) {
        try {
            writer.write(guard);
        } catch (OstracaException e) {
            if (!e.is(ErrorCode.DUPLICATE_KEY)) {
                throw e;
            }
            taken.add(guard);
        }
    }
}
