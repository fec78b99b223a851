package org.ostraca.query.accumulator;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.bson.BsonBinary;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;

/** {@code $sum} and {@code $avg}. Integers add exactly, and doubles carry their rounding error along. */
final class Sum implements Accumulator {
    private static final long LOW_HALF = 0xFFFF_FFFFL;

    private final boolean average;
    private BsonType widest = BsonType.INT32;
    private long count;
    private long integers;
    private double doubles;
    private double roundingError;
    private double nonFinite;
    private Decimal128 decimals = Decimal128.POSITIVE_ZERO;

    Sum(boolean average) {
        this.average = average;
    }

    @Override
    public void add(@Nullable BsonValue value) {
        if (!(value instanceof BsonNumber number)) {
            return;
        }
        count++;
        widest = Numbers.widerType(widest, number.getBsonType());
        switch (number.getBsonType()) {
            case DOUBLE -> addDouble(number.doubleValue());
            case DECIMAL128 -> decimals = Decimals.add(decimals, number.decimal128Value());
            default -> addInteger(number.longValue());
        }
    }

    private void addInteger(long value) {
        long sum = integers + value;
        if (((integers ^ sum) & (value ^ sum)) >= 0) {
            integers = sum;
        } else {
            // Each half of a long is exact as a double.
            addDouble((double) (value & ~LOW_HALF));
            addDouble((double) (value & LOW_HALF));
        }
    }

    /** Knuth's two-sum. */
    private void addDouble(double value) {
        double sum = doubles + value;
        if (!Double.isFinite(sum)) {
            nonFinite += sum;
            return;
        }
        double added = sum - doubles;
        roundingError += (doubles - (sum - added)) + (value - added);
        doubles = sum;
    }

    private BigDecimal binaryTotal() {
        return BigDecimal.valueOf(integers).add(new BigDecimal(doubles)).add(new BigDecimal(roundingError));
    }

    private double doubleTotal() {
        if (nonFinite != 0) {
            return nonFinite;
        }
        return integers == 0 ? doubles + roundingError : binaryTotal().doubleValue();
    }

    @Override
    public BsonValue result() {
        if (average && count == 0) {
            return BsonNull.VALUE;
        }
        if (widest == BsonType.DECIMAL128) {
            Decimal128 total =
                    Decimals.add(decimals, nonFinite != 0 ? Decimals.of(nonFinite) : Decimals.of(binaryTotal()));
            return new BsonDecimal128(average ? Decimals.divide(total, new Decimal128(count)) : total);
        }
        if (average) {
            return new BsonDouble(doubleTotal() / count);
        }
        if (widest == BsonType.DOUBLE) {
            return new BsonDouble(doubleTotal());
        }
        long total = integers;
        if (doubles != 0 || roundingError != 0) {
            BigInteger exact = binaryTotal().toBigInteger();
            if (exact.bitLength() >= Long.SIZE) {
                return new BsonDouble(doubleTotal());
            }
            total = exact.longValue();
        }
        return Numbers.integer(widest, total);
    }

    @Override
    public BsonValue partial() {
        ByteBuffer state = ByteBuffer.allocate(1 + (widest == BsonType.DECIMAL128 ? 7 : 5) * Long.BYTES)
                .put((byte) widest.getValue())
                .putLong(count)
                .putLong(integers)
                .putDouble(doubles)
                .putDouble(roundingError)
                .putDouble(nonFinite);
        if (state.hasRemaining()) {
            state.putLong(decimals.getHigh()).putLong(decimals.getLow());
        }
        return new BsonBinary(state.array());
    }

    @Override
    public void merge(BsonValue partial) {
        ByteBuffer state = ByteBuffer.wrap(partial.asBinary().getData());
        widest = Numbers.widerType(widest, BsonType.findByValue(state.get()));
        count += state.getLong();
        addInteger(state.getLong());
        addDouble(state.getDouble());
        addDouble(state.getDouble());
        nonFinite += state.getDouble();
        if (state.hasRemaining()) {
            decimals = Decimals.add(decimals, Decimal128.fromIEEE754BIDEncoding(state.getLong(), state.getLong()));
        }
    }
}
