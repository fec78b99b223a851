package org.ostraca.base.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;

/** What gives way as the 96 MB that a heap of 256 MB has for queries fill up. */
class MemoryTreeTest {
    private static final long MB = 1 << 20;

    private final MemoryTree tree = MemoryTree.ofHeap(256 * MB, () -> null);
    private final QueryMemory queries = tree.queries();
    private long operations;

    private Workspace holding(long bytes) {
        Workspace workspace = queries.open(++operations);
        new Reservation("test", workspace).require(bytes);
        return workspace;
    }

    private static void assertOutOfMemory(ThrowingCallable action) {
        assertThatThrownBy(action).isInstanceOfSatisfying(OstracaException.class, error -> assertThat(error.code())
                .isEqualTo(146));
    }

    @Test
    void aSmallOperationSharesNoCounterUntilItIsACursor() {
        Workspace small = holding(1_000);
        assertThat(queries.reservedBytes()).isZero();
        small.keepForCursor();
        small.closeUnlessKept();
        assertThat(queries.reservedBytes()).isGreaterThan(1_000);
        small.close();
        assertThat(queries.reservedBytes()).isZero();
    }

    private static RawDocument arrayOf(int documents) {
        return RawDocument.of(new BsonDocument("a", new BsonArray(Collections.nCopies(documents, RawDocument.EMPTY))));
    }

    @Test
    void onlyTheFieldsThatAreReadCountAsDecoded() {
        RawDocument document = arrayOf(100_000);
        Workspace point = queries.open(1);
        point.markPointRead();
        point.examine(document, "_id"::equals);
        assertThat(queries.reservedBytes()).isZero();
        point.examine(document, "a"::equals);
        assertThat(queries.reservedBytes()).isBetween(8 * MB, 12 * MB);
    }

    @Test
    void writersTakeTurnsAtLongArraysAlone() {
        WriterMemory writer = tree.newWriter(SystemEnv.INSTANCE);
        writer.edit(arrayOf(1_000), 5, true);
        assertThat(writer.hasTurn()).isFalse();
        RawDocument document = arrayOf(100_000);
        writer.edit(document, 1, false);
        assertThat(queries.reservedBytes()).isGreaterThan(8 * MB);
        CompletableFuture<Void> other = CompletableFuture.runAsync(
                () -> tree.newWriter(SystemEnv.INSTANCE).awaitTurn(document));
        assertThat(other.copy()).failsWithin(Duration.ofMillis(100));
        assertOutOfMemory(() -> writer.edit(document, 20, false));
        writer.release();
        assertThat(other).succeedsWithin(Duration.ofSeconds(10));
        assertThat(queries.reservedBytes()).isZero();
    }

    @Test
    void closingAPartFreesWhatItsOperatorsLeft() {
        Workspace whole = holding(MB);
        long before = queries.reservedBytes();
        Workspace part = whole.nested();
        Reservation late = new Reservation("test", part);
        late.require(10 * MB);
        part.close();
        late.close();
        late.require(10 * MB);
        assertThat(queries.reservedBytes()).isEqualTo(before);
    }

    @Test
    void cachesShrinkBeforeAnOperatorSpills() {
        AtomicBoolean cleared = new AtomicBoolean();
        CacheMemory.Cache cache = new CacheMemory.Cache() {
            @Override
            public void clear() {
                cleared.set(true);
                tree.caches().release(this);
            }
        };
        assertThat(tree.caches().tryReserve(cache, 40 * MB)).isTrue();
        assertThat(tree.caches().tryReserve(cache, 40 * MB)).isFalse();
        Reservation sort = new Reservation("test", holding(0));
        long kept = 0;
        for (sort.add(MB); sort.fits(); sort.add(MB)) {
            kept += MB;
        }
        assertThat(cleared).isTrue();
        assertThat(kept).isBetween(30 * MB, 32 * MB);
    }

    @Test
    void newWorkWaitsForRunningOperationsButNotForIdleOnes() {
        Workspace large = holding(80 * MB);
        CompletableFuture<Void> admitted = holding(0).admission(new Deadline(SystemEnv.INSTANCE, 0));
        assertThat(admitted).isNotDone();
        assertThat(queries.open(1).admission(new Deadline(SystemEnv.INSTANCE, 0)))
                .as("a part of the running one")
                .isDone();
        large.idle(7, () -> {});
        assertThat(admitted).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void theLargestOperationFails() {
        Workspace largest = holding(60 * MB);
        Workspace middle = holding(30 * MB);
        assertOutOfMemory(() -> new Reservation("test", largest).require(10 * MB));
        largest.check();
        holding(10 * MB).check();
        middle.check();
        assertOutOfMemory(largest::check);
    }

    @Test
    void anEvictedCursorIsClosedAndItsClientIsToldWhy() {
        Workspace cursor = holding(90 * MB);
        cursor.idle(7, cursor::close);
        holding(10 * MB);
        assertThat(queries.reservedBytes()).isBetween(10 * MB, 11 * MB);
        assertOutOfMemory(() -> queries.checkNotEvicted(7));
        assertOutOfMemory(cursor::resume);
        queries.checkNotEvicted(8);
    }

    @Test
    void idleCursorsLeaveRoomForOtherWork() {
        assertOutOfMemory(() -> {
            for (long id = 1; id < 100; id++) {
                holding(MB).idle(id, () -> {});
            }
        });
        holding(25 * MB).check();
    }

    @Test
    void queriesGetWhatMessagesAndTransactionsLeave() {
        tree.transactions().add(50 * MB);
        tree.clientRequests().add(30 * MB);
        assertOutOfMemory(() -> holding(85 * MB));
        BsonDocument heap = tree.describe().build().getDocument("heap");
        assertThat(heap.getInt64("reservedBytes").getValue()).isEqualTo(80 * MB);
    }
}
