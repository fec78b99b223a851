package org.ostraca.shard.vector;

import java.util.List;
import org.ostraca.index.vector.VectorSegment;

/**
 * Segments whose files stay until it is closed.
 *
 * @param doubtful the locators of the documents for which they cannot speak
 */
public record SegmentLease(List<VectorSegment> segments, List<List<byte[]>> doubtful) implements AutoCloseable {
    @Override
    public void close() {
        segments.forEach(VectorSegment::release);
    }
}
