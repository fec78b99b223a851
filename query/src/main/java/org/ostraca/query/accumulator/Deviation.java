package org.ostraca.query.accumulator;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Numbers;

/** The standard deviation, by Welford's method. */
final class Deviation implements Accumulator {
    private final boolean sample;
    private double count;
    private double mean;
    private double squares;

    Deviation(boolean sample) {
        this.sample = sample;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (value instanceof BsonNumber) {
            double number = Numbers.toDouble(value);
            double delta = number - mean;
            count++;
            if (delta != 0) {
                mean += delta / count;
                squares += delta * (number - mean);
            }
        }
    }

    @Override
    public BsonValue result() {
        double divisor = sample ? count - 1 : count;
        return divisor <= 0 ? BsonNull.VALUE : new BsonDouble(Math.sqrt(squares / divisor));
    }

    @Override
    public BsonValue partial() {
        return new BsonArray(List.of(new BsonDouble(count), new BsonDouble(mean), new BsonDouble(squares)));
    }

    @Override
    public void merge(BsonValue partial) {
        double[] parts =
                partial.asArray().stream().mapToDouble(Numbers::toDouble).toArray();
        double otherCount = parts[0];
        if (otherCount == 0) {
            return;
        }
        double total = count + otherCount;
        double delta = parts[1] - mean;
        squares += parts[2] + (count == 0 ? 0 : delta * delta * (count * otherCount / total));
        mean += delta * (otherCount / total);
        count = total;
    }
}
