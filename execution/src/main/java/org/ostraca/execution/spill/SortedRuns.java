package org.ostraca.execution.spill;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.base.memory.Workspace;
import org.ostraca.query.QueryContext;

/** What one stage has spilled. It is read back in key order, and equal keys come in the order they were written. */
public final class SortedRuns implements AutoCloseable {
    private static final long MAX_BLOCK_BYTES = 64 * 1024;
    private static final int MIN_BLOCKS_IN_MEMORY = 64;

    private final QueryContext context;
    private final Reservation memory;
    private List<Run> runs = new ArrayList<>();
    private @Nullable SpillStore store;
    private @Nullable Merge merge;

    /** The reservation is the stage's, which has emptied it by the time that it reads. */
    public SortedRuns(QueryContext context, Reservation memory) {
        this.context = context;
        this.memory = memory;
    }

    public boolean isEmpty() {
        return store == null;
    }

    /** Writes entries that are in key order, or fails if the command may not use the disk. */
    public void write(Iterator<Keyed> sorted) {
        Run run = newRun();
        sorted.forEachRemaining(run::append);
        run.flush();
        runs.add(run);
    }

    private Run newRun() {
        Workspace workspace = context.workspace();
        if (!workspace.hasDisk()) {
            throw memory.refusal();
        }
        if (store == null) {
            store = workspace.openStore();
        }
        return new Run(store, Math.min(MAX_BLOCK_BYTES, workspace.stageBytes() / MIN_BLOCKS_IN_MEMORY));
    }

    /** The next entry, or null at the end. Nothing more can be written. */
    public @Nullable Keyed next() {
        while (merge == null) {
            if (reserveForMerge(0) == runs.size()) {
                merge = new Merge(runs);
            } else {
                mergeNeighbours();
            }
        }
        return merge.next();
    }

    /** One pass that leaves at most half as many runs. */
    private void mergeNeighbours() {
        List<Run> longer = new ArrayList<>();
        int from = 0;
        while (from < runs.size()) {
            int to = reserveForMerge(from);
            longer.add(to - from == 1 ? runs.get(from) : mergeToRun(runs.subList(from, to)));
            from = to;
        }
        runs = longer;
    }

    private Run mergeToRun(List<Run> inputs) {
        Run run = newRun();
        Merge entries = new Merge(inputs);
        for (Keyed entry = entries.next(); entry != null; entry = entries.next()) {
            run.append(entry);
        }
        run.flush();
        return run;
    }

    /** Reserves memory for as many runs as fit, or two at least, and returns where they end. */
    private int reserveForMerge(int from) {
        memory.close();
        for (int at = from; at < runs.size(); at++) {
            long bytes = runs.get(at).readingBytes();
            if (at - from < 2) {
                memory.require(bytes);
            } else {
                memory.add(bytes);
                if (!memory.fits()) {
                    memory.add(-bytes);
                    return at;
                }
            }
        }
        return runs.size();
    }

    @Override
    public void close() {
        runs = new ArrayList<>();
        merge = null;
        SpillStore open = store;
        store = null;
        if (open != null) {
            open.close();
        }
    }

    private record Head(Keyed entry, int input) {}

    private final class Merge {
        private final List<Run> inputs;
        private final PriorityQueue<Head> heads = new PriorityQueue<>(
                Comparator.comparing(Head::entry, Keyed.ORDER).thenComparingInt(Head::input));

        Merge(List<Run> inputs) {
            this.inputs = inputs;
            for (int input = 0; input < inputs.size(); input++) {
                advance(input);
            }
        }

        @Nullable
        Keyed next() {
            context.checkInterrupt();
            Head head = heads.poll();
            if (head == null) {
                return null;
            }
            advance(head.input);
            return head.entry;
        }

        private void advance(int input) {
            Keyed entry = inputs.get(input).next();
            if (entry != null) {
                heads.add(new Head(entry, input));
            }
        }
    }
}
