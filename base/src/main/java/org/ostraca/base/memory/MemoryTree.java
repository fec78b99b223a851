package org.ostraca.base.memory;

import java.util.List;
import java.util.function.Supplier;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.Mutex;

/**
 * The tree of a process, and the one place that divides its memory. Messages and transactions answer to their own limits
 * alone, so that no query holds up a write. Queries get what those leave.
 */
public final class MemoryTree {
    /** The launcher derives it from {@code --memory}. */
    static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    /** The engine's cache and write buffers lie outside the heap, and it keeps to this limit by itself. */
    public static final long ENGINE_BYTES = HEAP_BYTES / 2;

    /** What building one graph of a vector index may take of the memory for queries. */
    public static final long GRAPH_BYTES = HEAP_BYTES / 12;

    /** Two transactions with a document of the largest size. */
    private static final long MIN_TRANSACTION_BYTES = 40L * 1024 * 1024;

    private final MemoryContext root;
    private final MemoryContext clientRequests;
    private final MemoryContext clientReplies;
    private final MemoryContext linkRequests;
    private final MemoryContext linkReplies;
    private final MemoryContext transactions;
    private final QueryMemory queries;
    private final CacheMemory caches;
    private final Mutex writersTurn = new Mutex();
    private final long uncountedWriteBytes;

    /** The rest of the heap is for the logs, the documents being looked at, and what the estimates miss. */
    private MemoryTree(long heapBytes, long queryBytes, long stageBytes, Supplier<SpillStore> disk) {
        root = MemoryContext.root("process", heapBytes / 8 * 5 + heapBytes / 2);
        MemoryContext heap = root.child("heap", heapBytes / 8 * 5);
        MemoryContext reads = heap.child("queries", queryBytes);
        MemoryContext operations = reads.child("operations", queryBytes);
        caches = new CacheMemory(reads.child("caches", queryBytes / 3 * 2));
        queries = new QueryMemory(operations, caches, stageBytes, heapBytes / 16, disk);
        uncountedWriteBytes = heapBytes / 64;
        transactions = heap.child("transactions", Math.max(MIN_TRANSACTION_BYTES, heapBytes / 5));
        clientRequests = heap.child("clientRequests", heapBytes / 8);
        linkRequests = heap.child("linkRequests", heapBytes / 16);
        linkReplies = heap.child("linkReplies", heapBytes / 16);
        clientReplies = root.child("network", heapBytes / 2).child("clientReplies", heapBytes / 8);
    }

    /** The tree of this process. */
    public static MemoryTree of(Supplier<SpillStore> disk) {
        return ofHeap(HEAP_BYTES, disk);
    }

    /** The tree of a process with a heap of this size. */
    public static MemoryTree ofHeap(long heapBytes, Supplier<SpillStore> disk) {
        return new MemoryTree(heapBytes, heapBytes / 8 * 3, ValueBudget.LIMIT_BYTES, disk);
    }

    /** A tree with other limits for one stage, and for all queries together. */
    public static MemoryTree limitingQueries(long stageBytes, long queryBytes, Supplier<SpillStore> disk) {
        return new MemoryTree(HEAP_BYTES, queryBytes, stageBytes, disk);
    }

    public QueryMemory queries() {
        return queries;
    }

    public CacheMemory caches() {
        return caches;
    }

    /** For the thread that decides one shard's writes. */
    public WriterMemory newWriter(Env env) {
        return new WriterMemory(env, queries, writersTurn, uncountedWriteBytes);
    }

    /** The writes of open transactions. */
    public MemoryContext transactions() {
        return transactions;
    }

    /** The large requests that a router is receiving or working on. */
    public MemoryContext clientRequests() {
        return clientRequests;
    }

    /** The large replies that clients have not read. They lie in network buffers. */
    public MemoryContext clientReplies() {
        return clientReplies;
    }

    /** The large requests that a node is working on. */
    public MemoryContext linkRequests() {
        return linkRequests;
    }

    /** The large replies that a node has not sent. A reply's size is known only once it is made, so look here first. */
    public MemoryContext linkReplies() {
        return linkReplies;
    }

    /** Each counts those below it too. No two have the same name. */
    public List<MemoryContext> contexts() {
        return root.all().toList();
    }

    /** The tree as {@code serverStatus} shows it. */
    public Doc describe() {
        Runtime runtime = Runtime.getRuntime();
        return root.describe()
                .add("heapInUseBytes", runtime.totalMemory() - runtime.freeMemory())
                .add("heapLimitBytes", runtime.maxMemory())
                .add("operations", queries.describe());
    }
}
