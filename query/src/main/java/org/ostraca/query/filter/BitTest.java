package org.ostraca.query.filter;

import java.util.BitSet;
import java.util.function.IntPredicate;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;

/**
 * The four {@code $bits} operators.
 *
 * @param all whether all the positions must be as wanted, or any
 * @param set whether a position is wanted set, or clear
 */
record BitTest(int[] positions, boolean all, boolean set) implements ValueTest {
    static BitTest parse(String operator, BsonValue mask) {
        return new BitTest(positions(operator, mask), operator.startsWith("$bitsAll"), operator.endsWith("Set"));
    }

    private static int[] positions(String operator, BsonValue mask) {
        if (mask instanceof BsonBinary binary) {
            return BitSet.valueOf(binary.getData()).stream().toArray();
        }
        if (mask instanceof BsonArray array) {
            if (!array.stream().allMatch(position -> Numbers.isInt(position) && Numbers.truncate(position) >= 0)) {
                throw ErrorCode.BAD_VALUE.error(operator + " takes positions that are 32-bit integers, zero or more");
            }
            return array.stream()
                    .mapToInt(position -> (int) Numbers.truncate(position))
                    .toArray();
        }
        if (!Numbers.isNumber(mask)) {
            throw ErrorCode.BAD_VALUE.error(operator + " takes a number, binary data or an array of positions");
        }
        if (!Numbers.isLong(mask) || Numbers.truncate(mask) < 0) {
            throw ErrorCode.FAILED_TO_PARSE.error(operator + " takes a mask that is a 64-bit integer, zero or more");
        }
        return BitSet.valueOf(new long[] {Numbers.truncate(mask)}).stream().toArray();
    }

    @Override
    public boolean test(@Nullable BsonValue value) {
        if (value instanceof BsonBinary binary) {
            return holds(BitSet.valueOf(binary.getData())::get);
        }
        if (value == null || !Numbers.isLong(value)) {
            return false;
        }
        long bits = Numbers.truncate(value);
        // A number's sign goes on for ever.
        return holds(position -> ((bits >> Math.min(position, Long.SIZE - 1)) & 1) != 0);
    }

    private boolean holds(IntPredicate isSet) {
        for (int position : positions) {
            boolean asWanted = isSet.test(position) == set;
            if (asWanted != all) {
                return asWanted;
            }
        }
        return all;
    }
}
