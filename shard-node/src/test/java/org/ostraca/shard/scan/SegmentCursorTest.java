package org.ostraca.shard.scan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

class SegmentCursorTest {
    private int open;

    private final StoreView view = new StoreView() {
        @Override
        public byte[] get(byte[] key) {
            return key;
        }

        @Override
        public EngineCursor scan(byte[] from, byte[] to, boolean reverse) {
            open++;
            return new EngineCursor() {
                private byte at = (byte) (from[0] - 1);

                @Override
                public boolean next() {
                    return ++at < to[0];
                }

                @Override
                public byte[] key() {
                    return new byte[] {at};
                }

                @Override
                public byte[] value() {
                    return key();
                }

                @Override
                public void close() {
                    open--;
                }
            };
        }
    };

    @ParameterizedTest
    @CsvSource({"2, false", "5, false", "9, false", "2, true", "5, true", "9, true"})
    void oneThatIsDoneHoldsNothingWhereverItJumpedTo(byte place, boolean endsWithOneKey) {
        Segment range = new Segment(new byte[] {1}, new byte[] {5});
        SegmentCursor cursor = new SegmentCursor(
                view, endsWithOneKey ? List.of(range, new Segment(new byte[] {7}, null)) : List.of(range), false);
        assertThat(cursor.step()).isTrue();
        cursor.seek(new byte[] {place});
        while (!cursor.isDone()) {
            cursor.step();
        }
        assertThat(open).isZero();
    }
}
