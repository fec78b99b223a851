package org.ostraca.query.window;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.AbstractList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.value.Collation;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.accumulator.Accumulators;
import org.ostraca.query.window.Bounds.Span;

class MovingWindowTest {
    private static final int SIZE = 2_000;

    @ParameterizedTest
    @ValueSource(strings = {"$sum", "$avg", "$min", "$max", "$first", "$last", "$push"})
    void agreesWithAccumulatingEachWindowAnew(String name) {
        Random random = new Random(7);
        List<BsonValue> values = Stream.generate(
                        () -> random.nextInt(9) == 0 ? BsonNull.VALUE : (BsonValue) new BsonInt32(random.nextInt(999)))
                .limit(SIZE)
                .toList();
        MovingWindow window = new MovingWindow(name, () -> Accumulators.plain(name, Collation.SIMPLE), values);
        int from = 0;
        for (int to = 0; to <= SIZE; to += random.nextInt(4)) {
            from = Math.min(to, from + (random.nextInt(60) == 0 ? 50 : random.nextInt(2)));
            Accumulator anew = Accumulators.plain(name, Collation.SIMPLE);
            values.subList(from, to).forEach(anew::add);
            assertThat(window.over(new Span(from, to))).as("%d to %d", from, to).isEqualTo(anew.result());
        }
    }

    @Test
    void workDoesNotGrowWithTheWidthOfTheWindow() {
        AtomicInteger reads = new AtomicInteger();
        List<BsonValue> ones = new AbstractList<>() {
            @Override
            public BsonValue get(int index) {
                reads.incrementAndGet();
                return new BsonInt32(1);
            }

            @Override
            public int size() {
                return SIZE;
            }
        };
        MovingWindow window = new MovingWindow("$sum", () -> Accumulators.plain("$sum", Collation.SIMPLE), ones);
        for (int from = 0; from + 500 <= SIZE; from++) {
            assertThat(window.over(new Span(from, from + 500))).isEqualTo(new BsonInt32(500));
        }
        assertThat(reads).hasValueLessThanOrEqualTo(2 * SIZE);
    }
}
