package org.ostraca.planner.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.IndexKeys;
import org.ostraca.index.IndexScan;
import org.ostraca.index.IndexSpec;
import org.ostraca.index.KeyRange;
import org.ostraca.index.TypeBits;
import org.ostraca.query.value.PathSet;

/** Documents and their index entries, as two logical shards store them. Scans read the first. */
final class Table {
    private static final byte[] TOKEN = {7};
    private static final byte[] OTHER_TOKEN = {-1};

    final List<IndexSpec> specs;
    final List<RawDocument> documents = new ArrayList<>();

    private final List<NavigableMap<byte[], RawDocument>> entries = new ArrayList<>();
    private final long[] multikey;
    private int ids;

    /** What a scan finds: a document, and the key of its entry. */
    record Entry(IndexScan scan, byte[] key, RawDocument document) {
        /** Null if only the document can tell. */
        BsonDocument values(PathSet paths) {
            TypeBits bits = scan.index().spec().typeBits();
            int idAt = key.length - idKey(document).length;
            return bits.reader(paths, scan.index()).read(key, 0, idAt, bits.of(document), 0);
        }
    }

    Table(List<IndexSpec> specs) {
        this.specs = specs;
        multikey = new long[specs.size()];
        Arrays.fill(multikey, IndexKeys.NOTES_PATHS);
        specs.forEach(spec -> entries.add(new TreeMap<>(Arrays::compareUnsigned)));
    }

    private static byte[] idKey(BsonDocument document) {
        return KeyEncoding.encode(document.get("_id"), Collation.SIMPLE);
    }

    /** Leaves out a document that an index refuses, as an insert would. */
    void add(BsonDocument fields) {
        RawDocument document = RawDocument.of(fields.append("_id", new BsonInt32(ids++)));
        if (!specs.stream().allMatch(spec -> spec.canHold(document))) {
            return;
        }
        boolean inScope = ids % 6 != 0;
        byte[] locator = KeyEncoding.concat(inScope ? TOKEN : OTHER_TOKEN, idKey(document));
        for (int i = 0; i < specs.size(); i++) {
            IndexKeys keys = specs.get(i).keys(document);
            multikey[i] |= keys.multikeyFields();
            for (byte[] key : keys.keys()) {
                entries.get(i).put(KeyEncoding.concat(key, locator), document);
            }
        }
        if (inScope) {
            documents.add(document);
        }
    }

    /** With {@code keyed}, the planner knows that scans stay in one logical shard. */
    List<AvailableIndex> indexes(boolean keyed) {
        return IntStream.range(0, specs.size())
                .mapToObj(i ->
                        new AvailableIndex(specs.get(i), multikey[i], false, keyed ? TOKEN : null, Collation.SIMPLE))
                .toList();
    }

    /** Leaves out every key that a seek passes over. */
    List<Entry> read(IndexScan scan) {
        NavigableMap<byte[], RawDocument> inRanges = new TreeMap<>(Arrays::compareUnsigned);
        byte[] previousEnd = {};
        for (KeyRange range : scan.ranges()) {
            assertThat(Arrays.compareUnsigned(previousEnd, range.from())).isNotPositive();
            previousEnd = range.to();
            inRanges.putAll(entries.get(specs.indexOf(scan.index().spec())).subMap(range.from(), range.to()));
        }
        List<Entry> read = new ArrayList<>();
        byte[] place = null;
        for (byte[] key : scan.reverse() ? inRanges.descendingKeySet() : inRanges.navigableKeySet()) {
            if (place == null || (Arrays.compareUnsigned(key, place) < 0) == scan.reverse()) {
                place = scan.seek(key, 0);
                RawDocument document = inRanges.get(key);
                if (place == null && key[key.length - idKey(document).length - 1] == TOKEN[0]) {
                    read.add(new Entry(scan, key, document));
                }
            }
        }
        return read;
    }
}
