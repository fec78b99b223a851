package org.ostraca.execution.spill;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Reservation;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** A stable sort of any number of documents. It frees all that it holds after the last of them. */
public final class Sorter implements AutoCloseable {
    private final long limit;
    private final QueryContext context;
    private final Reservation memory;
    private final SortedRuns runs;
    private List<Keyed> entries = new ArrayList<>();

    /** The key of the last document within the limit so far. A later document must be below it to count. */
    private byte @Nullable [] cutoff;

    private long left;

    /** Only the first {@code limit} documents are kept. */
    public Sorter(String owner, long limit, QueryContext context) {
        this.limit = limit;
        this.context = context;
        this.memory = new Reservation(owner, context.workspace());
        this.runs = new SortedRuns(context, memory);
    }

    /** Reads the whole input, and returns how many documents {@link #next} will give. */
    public long load(DocumentStream input, Function<BsonDocument, byte[]> keys) {
        long read = 0;
        for (BsonDocument document = input.next(); document != null; document = input.next()) {
            context.checkInterrupt();
            add(keys.apply(document), document);
            read++;
        }
        sortAndTrim();
        if (!runs.isEmpty() || !memory.mayLinger()) {
            spill();
        }
        // Taken from the end, so that each is garbage once it has been given.
        Collections.reverse(entries);
        left = Math.min(read, limit);
        return left;
    }

    private void add(byte[] key, BsonDocument document) {
        if (cutoff != null && Arrays.compareUnsigned(key, cutoff) >= 0) {
            return;
        }
        Keyed entry = new Keyed(key, memory.compact(document));
        entries.add(entry);
        entry.countIn(memory, 1);
        if (entries.size() / 2 >= limit) {
            sortAndTrim();
        }
        if (!memory.fits()) {
            int before = entries.size();
            sortAndTrim();
            // Trimming a few would bring another whole sort a moment later.
            boolean gainedLittle = entries.size() > before - before / 8;
            if (!memory.fits() || (gainedLittle && context.workspace().hasDisk())) {
                spill();
            }
        }
    }

    private void sortAndTrim() {
        entries.sort(Keyed.ORDER);
        while (entries.size() > limit) {
            entries.remove(entries.size() - 1).countIn(memory, -1);
        }
        if (entries.size() == limit) {
            cutoff = entries.get(entries.size() - 1).key();
        }
    }

    private void spill() {
        runs.write(entries.iterator());
        entries = new ArrayList<>();
        memory.close();
    }

    /** The next in order, or null at the end. */
    public @Nullable Keyed next() {
        if (left == 0) {
            return null;
        }
        Keyed entry = runs.isEmpty() ? entries.remove(entries.size() - 1) : requireNonNull(runs.next());
        if (--left == 0) {
            close();
        }
        return entry;
    }

    @Override
    public void close() {
        left = 0;
        entries = new ArrayList<>();
        memory.close();
        runs.close();
    }
}
