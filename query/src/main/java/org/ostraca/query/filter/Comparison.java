package org.ostraca.query.filter;

import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** Compares with an operand of the same kind: {@code {$gt: 1}} matches no string. */
public record Comparison(Operator operator, BsonValue operand, Collation collation) implements ValueTest {
    /** Which outcomes of a comparison match. */
    public enum Operator {
        EQ,
        LT,
        LTE,
        GT,
        GTE;

        public boolean accepts(int order) {
            return switch (this) {
                case EQ -> order == 0;
                case LT -> order < 0;
                case LTE -> order <= 0;
                case GT -> order > 0;
                case GTE -> order >= 0;
            };
        }
    }

    @Override
    public boolean test(@Nullable BsonValue found) {
        BsonValue value = Values.orNull(found);
        if (operator == Operator.EQ) {
            return BsonOrder.equal(value, operand, collation);
        }
        if (BsonOrder.rank(value) != BsonOrder.rank(operand) && !spansTypes()) {
            return false;
        }
        if (!spansTypes() && Numbers.isNaN(value) != Numbers.isNaN(operand)) {
            return false;
        }
        return operator.accepts(BsonOrder.compare(value, operand, collation));
    }

    /** MinKey and MaxKey compare with values of every type. */
    public boolean spansTypes() {
        return operand instanceof BsonMinKey || operand instanceof BsonMaxKey;
    }
}
