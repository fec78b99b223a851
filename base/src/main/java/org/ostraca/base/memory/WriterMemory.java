package org.ostraca.base.memory;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.Mutex;

/**
 * The memory of one shard's writer, used on its thread alone. A writer cannot wait for queries, which may hold memory for
 * minutes, but it can for another writer's batch. So a process's writers take turns at documents that are large, or grow
 * much when decoded, and reserve what they make of them. Other documents are not counted, and never refused.
 */
public final class WriterMemory implements DecodingMemory {
    /** No value of a few bytes, with its name, takes more than this many times as much in the heap. */
    private static final int MAX_GROWTH = 64;

    /** A new version is copied into the batch, the log's entry and its fragments. */
    private static final int COPIES_IN_LOG = 4;

    /** A document that is returned takes the same way once more, in its retry record, and then that of the reply. */
    private static final int COPIES_IF_RETURNED = 10;

    private final QueryMemory queries;
    private final Env env;
    private final Mutex turn;
    private final long uncountedBytes;
    private @Nullable Workspace workspace;
    private @Nullable Runnable endTurn;

    WriterMemory(Env env, QueryMemory queries, Mutex turn, long uncountedBytes) {
        this.env = env;
        this.queries = queries;
        this.turn = turn;
        this.uncountedBytes = uncountedBytes;
    }

    @Override
    public void examine(RawDocument document, Predicate<String> fieldsRead) {
        reserve(growth(document, fieldsRead, 1));
    }

    /** Makes room for this many decoded copies of a document, and for its new version. Throws if there is none. */
    public void edit(RawDocument document, int copies, boolean returned) {
        long bytes = document.byteLength();
        long encoded = 2 * bytes > uncountedBytes ? bytes * (returned ? COPIES_IF_RETURNED : COPIES_IN_LOG) : 0;
        reserve(encoded + Math.max(0, growth(document, field -> true, copies)));
    }

    /** For work that must not fail, such as the indexing of a committed write. */
    public void awaitTurn(RawDocument document) {
        if (!hasTurn() && growth(document, field -> true, 1) > uncountedBytes) {
            takeTurn();
        }
    }

    private long growth(RawDocument document, Predicate<String> fieldsRead, int copies) {
        long bytes = document.byteLength();
        return copies * bytes * MAX_GROWTH <= uncountedBytes ? 0 : copies * (document.decodedBytes(fieldsRead) - bytes);
    }

    private void reserve(long bytes) {
        if (bytes <= uncountedBytes) {
            return;
        }
        takeTurn();
        if (workspace == null) {
            workspace = queries.open(0);
        }
        workspace.scratch().growTo(bytes);
    }

    private void takeTurn() {
        if (!hasTurn()) {
            endTurn = turn.lock(env);
        }
    }

    public boolean hasTurn() {
        return endTurn != null;
    }

    /** Frees what was reserved, and lets the next writer have its turn. */
    public void release() {
        if (workspace != null) {
            workspace.close();
            workspace = null;
        }
        if (endTurn != null) {
            endTurn.run();
            endTurn = null;
        }
    }
}
