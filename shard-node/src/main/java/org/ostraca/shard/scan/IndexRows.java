package org.ostraca.shard.scan;

import java.util.Arrays;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.placement.Token;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.IndexScan;
import org.ostraca.index.TypeBits;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.PathSet;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;

/** The entries of one index scan that are within its bounds and the request's scope, and that pass its key filter. */
final class IndexRows implements RowSource {

    private final IndexScan scan;
    private final @Nullable Clause keyFilter;
    private final SegmentCursor cursor;
    private final int offset;
    private final @Nullable Predicate<Token> inScope;
    private final TypeBits.@Nullable Reader reader;
    private final ScanCounts counts;
    private final boolean timed;

    private final Jumps jumps;

    private final Env env;
    private final LocalCollection collection;

    /** {@code paths} are those that {@link #values} must give. A null test puts every entry in scope. */
    IndexRows(
            ScanTarget from,
            AccessPlan.Branch branch,
            PathSet paths,
            @Nullable Predicate<Token> inScope,
            ScanCounts counts,
            boolean timed) {
        env = from.env;
        collection = from.collection;
        scan = branch.scan();
        keyFilter = branch.keyFilter();
        this.inScope = inScope;
        this.counts = counts;
        this.timed = timed;
        AvailableIndex index = scan.index();
        byte[] prefix = from.prefixOf(index);
        offset = prefix.length;
        cursor = new SegmentCursor(from.view, from.segmentsOf(scan, prefix), scan.reverse());
        jumps = new Jumps(cursor);
        PathSet read =
                keyFilter == null ? paths : paths.plus(keyFilter.effects().reads());
        reader = index.clustered() || read.paths().isEmpty()
                ? null
                : index.spec().typeBits().reader(read, index);
    }

    @Override
    public boolean isDone() {
        return cursor.isDone();
    }

    @Override
    public @Nullable Row poll() {
        long began = timed ? env.nanoTime() : 0;
        long seeks = cursor.seeks();
        Row row = cursor.step() ? accept(cursor.key(), cursor.value()) : null;
        counts.seeks += cursor.seeks() - seeks;
        counts.returned += row == null ? 0 : 1;
        counts.nanos += timed ? env.nanoTime() - began : 0;
        return row;
    }

    private @Nullable Row accept(byte[] key, byte[] value) {
        counts.keys++;
        boolean stored = scan.index().clustered();
        counts.bytes += stored ? value.length - Long.BYTES : 0;
        if (jumps.passOver(key)) {
            return null;
        }
        byte[] next = scan.seek(key, offset);
        if (next != null) {
            jumps.to(next);
            return null;
        }
        int locatorAt = stored ? 0 : key.length - LocalIndex.locatorLength(value);
        if (!stored && inScope != null && !inScope.test(collection.tokenAt(key, locatorAt))) {
            return null;
        }
        Row row = new Row(key, value, this, locatorAt);
        if (keyFilter == null) {
            return row;
        }
        BsonDocument values = values(row);
        row.verified = values != null;
        return values == null || keyFilter.matches(values, null) ? row : null;
    }

    /** What the entry holds of the paths that the plan reads from entries, or null if the document must tell. */
    @Nullable
    BsonDocument values(Row row) {
        if (row.values != null) {
            return row.values;
        }
        if (row.locatorAt == 0) {
            row.values = new RawDocument(row.value, 0);
        } else if (reader == null) {
            row.values = RawDocument.EMPTY;
        } else if (LocalIndex.hasTypeBits(row.value)) {
            row.values = reader.read(
                    row.key, offset, collection.idAt(row.key, row.locatorAt), row.value, LocalIndex.TYPE_BITS_AT);
        }
        return row.values;
    }

    boolean mayRepeat() {
        return scan.mayRepeat();
    }

    double textScore(Row row) {
        return scan.textScore(row.key, offset);
    }

    boolean jumps() {
        return scan.jumps();
    }

    /** Passes over the other entries with the value of a match, unless it has read beyond them already. */
    void skipValueOf(Row row, BsonDocument document, boolean missingCounts) {
        byte[] place = scan.pastValue(row.key, offset);
        if (Arrays.equals(row.key, cursor.key()) && (missingCounts || scan.hasValue(row.key, offset, document))) {
            jumps.to(place);
        }
    }

    UnaryOperator<byte[]> sortKeys(SortOrder sort) {
        return scan.sortKeys(sort, offset);
    }

    @Override
    public void pause() {
        cursor.pause();
    }
}
