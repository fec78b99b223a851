package org.ostraca.query.accumulator;

import java.util.Comparator;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Values;

/** Keeps one of the values: {@code $first}, {@code $last}, {@code $min} and {@code $max}. */
final class Chosen implements Accumulator {
    /** Decides whether a candidate takes the place of what is kept. */
    private interface Rule {
        boolean replaces(BsonValue candidate, @Nullable BsonValue kept);
    }

    private final Rule rule;
    private @Nullable BsonValue kept;

    private Chosen(Rule rule) {
        this.rule = rule;
    }

    static Chosen first() {
        return new Chosen((candidate, kept) -> kept == null);
    }

    static Chosen last() {
        return new Chosen((candidate, kept) -> true);
    }

    static Chosen least(Comparator<BsonValue> order) {
        return new Chosen((candidate, kept) ->
                !Values.isNullish(candidate) && (kept == null || order.compare(candidate, kept) < 0));
    }

    @Override
    public void add(@Nullable BsonValue value) {
        BsonValue candidate = Values.orNull(value);
        if (rule.replaces(candidate, kept)) {
            kept = candidate;
        }
    }

    @Override
    public BsonValue result() {
        return Values.orNull(kept);
    }

    @Override
    public long bytes() {
        return ValueSize.nominal(kept);
    }
}
