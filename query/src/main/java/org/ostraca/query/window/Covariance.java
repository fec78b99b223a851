package org.ostraca.query.window;

import static org.ostraca.base.value.Numbers.divide;
import static org.ostraca.base.value.Numbers.subtract;

import org.bson.BsonArray;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.accumulator.Accumulator;
import org.ostraca.query.accumulator.Accumulators;

/** The covariance of pairs of numbers, updated one pair at a time. Anything that is not such a pair is skipped. */
final class Covariance implements Accumulator {
    private final boolean sample;
    private final Accumulator meanX = Accumulators.plain("$avg", Collation.SIMPLE);
    private final Accumulator meanY = Accumulators.plain("$avg", Collation.SIMPLE);
    private final Accumulator products = Accumulators.plain("$sum", Collation.SIMPLE);
    private long count;
    private @Nullable BsonValue nonFinite;

    Covariance(boolean sample) {
        this.sample = sample;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (!(value instanceof BsonArray pair)
                || pair.size() != 2
                || !pair.stream().allMatch(Numbers::isNumber)) {
            return;
        }
        BsonValue x = pair.get(0);
        BsonValue y = pair.get(1);
        if (!Numbers.isFinite(x) || !Numbers.isFinite(y)) {
            BsonValue term = Numbers.add(x, y);
            nonFinite = nonFinite == null ? term : Numbers.add(nonFinite, term);
            return;
        }
        meanY.add(y);
        if (count++ > 0) {
            products.add(Numbers.multiply(subtract(x, meanX.result()), subtract(y, meanY.result())));
        }
        meanX.add(x);
    }

    @Override
    public BsonValue result() {
        long divisor = sample ? count - 1 : count;
        if (divisor <= 0) {
            return BsonNull.VALUE;
        }
        if (count == 1) {
            return new BsonDouble(0);
        }
        return nonFinite != null ? nonFinite : divide(products.result(), new BsonDouble((double) divisor));
    }
}
