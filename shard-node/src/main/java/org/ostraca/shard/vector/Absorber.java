package org.ostraca.shard.vector;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.time.Timestamps;
import org.ostraca.index.vector.VectorNode;
import org.ostraca.index.vector.VectorSegment;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

/** Brings an index's segments up to the newest documents. */
final class Absorber {
    /** So much is gathered in the heap for one segment, if there is memory for it. */
    private static final int SEGMENT_BYTES = 4 * 1024 * 1024;

    private static final int PAGE_DOCUMENTS = 4_096;

    private final VectorIndex index;
    private final VectorServices services;
    private final Reservation memory;
    private final StoreView newest;
    private final int segmentBytes;
    private final List<VectorNode> added = new ArrayList<>();
    private final List<Outcome> outcomes = new ArrayList<>();
    private long bytes;

    /** The fingerprint of the one node that a document is to keep, or none. */
    private record Outcome(byte[] locator, OptionalLong kept) {}

    Absorber(VectorIndex index, VectorServices services, Reservation memory) {
        this.services = services;
        this.memory = memory;
        this.index = index;
        newest = services.store().at(Timestamps.LAST);
        segmentBytes = services.env().stepSize(SEGMENT_BYTES);
    }

    /** Takes in documents that may have changed. */
    void absorb(List<byte[]> locators) throws IOException {
        Set<byte[]> distinct = new TreeSet<>(Arrays::compareUnsigned);
        distinct.addAll(locators);
        try (SegmentLease known = index.lease()) {
            for (byte[] locator : distinct) {
                read(locator, known.segments());
            }
        }
        commit();
    }

    /** Compares all nodes with the index's entries, when it is not known what has changed. */
    void reconcile() throws IOException {
        try (SegmentLease known = index.lease()) {
            List<VectorSegment> segments = known.segments();
            List<BitSet> confirmed =
                    segments.stream().map(segment -> new BitSet()).toList();
            for (byte[] from = index.prefix; from != null; ) {
                List<byte[]> missing = new ArrayList<>();
                from = comparePage(from, segments, confirmed, missing);
                for (byte[] locator : missing) {
                    read(locator, segments);
                }
            }
            commit();
            for (int i = 0; i < segments.size(); i++) {
                absorbOthers(segments.get(i), confirmed.get(i));
            }
        }
    }

    /** Returns where the next page starts, if there is one. */
    private byte @Nullable [] comparePage(
            byte[] from, List<VectorSegment> segments, List<BitSet> confirmed, List<byte[]> missing) {
        index.checkOpen();
        try (EngineCursor entries = newest.scan(from, Keys.afterPrefix(index.prefix), false)) {
            for (int count = 0; entries.next(); count++) {
                if (count == PAGE_DOCUMENTS) {
                    return entries.key();
                }
                byte[] locator = index.locatorOf(entries.key());
                long fingerprint = ByteBuffer.wrap(entries.value()).getLong(LocalIndex.TYPE_BITS_AT);
                int node = -1;
                for (int i = 0; i < segments.size() && node < 0; i++) {
                    node = find(segments.get(i), locator, fingerprint);
                    if (node >= 0) {
                        confirmed.get(i).set(node);
                    }
                }
                if (node < 0) {
                    missing.add(locator);
                }
            }
            return null;
        }
    }

    private void absorbOthers(VectorSegment segment, BitSet confirmed) throws IOException {
        List<byte[]> page = new ArrayList<>();
        for (int node = confirmed.nextClearBit(0); node < segment.size(); node = confirmed.nextClearBit(node + 1)) {
            if (segment.isLive(node)) {
                page.add(segment.locator(node));
            }
            if (page.size() == PAGE_DOCUMENTS) {
                absorb(page);
                page.clear();
            }
        }
        absorb(page);
    }

    private static int find(VectorSegment segment, byte[] locator, long fingerprint) {
        int node = segment.find(locator);
        while (node >= 0 && segment.fingerprint(node) != fingerprint) {
            node = segment.findFrom(node + 1, locator);
        }
        return node;
    }

    private void read(byte[] locator, List<VectorSegment> known) throws IOException {
        index.checkOpen();
        byte[] value = newest.get(Keys.concat(index.documentPrefix, locator));
        RawDocument document = value == null ? RawDocument.EMPTY : new RawDocument(value, 0);
        float[] vector = index.field.vectorOf(document);
        OptionalLong kept = OptionalLong.empty();
        boolean fits = true;
        if (vector != null) {
            long fingerprint = index.options.fingerprintOf(document);
            if (known.stream().anyMatch(segment -> find(segment, locator, fingerprint) >= 0)) {
                kept = OptionalLong.of(fingerprint);
            } else {
                VectorNode node = new VectorNode(locator, fingerprint, vector, index.options.excerptOf(document));
                added.add(node);
                bytes += node.bytes();
                fits = memory.tryAdd(node.bytes());
            }
        }
        outcomes.add(new Outcome(locator, kept));
        if (!fits || bytes >= segmentBytes || outcomes.size() >= PAGE_DOCUMENTS) {
            commit();
        }
    }

    private void commit() throws IOException {
        if (outcomes.isEmpty()) {
            return;
        }
        if (!added.isEmpty()) {
            services.checkRoom(bytes);
        }
        List<VectorSegment> fresh = added.isEmpty()
                ? List.of()
                : List.of(VectorSegment.write(index.folder(), index.newName(), index.field, added));
        index.edit(fresh, segments -> Stream.concat(withOutcomes(segments).stream(), fresh.stream())
                .toList());
        added.clear();
        outcomes.clear();
        bytes = 0;
        memory.close();
    }

    private List<VectorSegment> withOutcomes(List<VectorSegment> segments) {
        List<VectorSegment> changed = new ArrayList<>();
        BitSet satisfied = new BitSet();
        for (VectorSegment segment : segments) {
            BitSet dead = new BitSet();
            for (int i = 0; i < outcomes.size(); i++) {
                Outcome outcome = outcomes.get(i);
                for (int node = segment.find(outcome.locator);
                        node >= 0;
                        node = segment.findFrom(node + 1, outcome.locator)) {
                    boolean keeps =
                            !satisfied.get(i) && outcome.kept.equals(OptionalLong.of(segment.fingerprint(node)));
                    if (keeps) {
                        satisfied.set(i);
                    } else {
                        dead.set(node);
                    }
                }
            }
            changed.add(segment.without(dead));
        }
        return changed;
    }
}
