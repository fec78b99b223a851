package org.ostraca.shard.layout;

import java.util.concurrent.atomic.LongAdder;
import org.ostraca.base.env.Env;

/**
 * One replica's share of a collection's throughput budget. A request is let in while the balance is not negative, and pays
 * once its cost is known. Up to one second's worth is saved.
 */
public final class Budget {
    private static final double NANOS_PER_SECOND = 1e9;

    private final Env env;
    private final LongAdder spent = new LongAdder();

    /** In the hundredths that {@link RequestUnits} counts. Zero is no limit. */
    private volatile double perSecond;

    private double balance;
    private long balancedAt;

    Budget(Env env) {
        this.env = env;
    }

    public void limitTo(double unitsPerSecond) {
        if (unitsPerSecond != perSecond) {
            synchronized (this) {
                refill();
                balance = perSecond == 0 ? unitsPerSecond : Math.min(balance, unitsPerSecond);
                perSecond = unitsPerSecond;
            }
        }
    }

    public void spend(long units) {
        spent.add(units);
        if (perSecond != 0) {
            synchronized (this) {
                refill();
                balance -= units;
            }
        }
    }

    /** How long until a request would be let in. */
    public long waitMillis() {
        if (perSecond == 0) {
            return 0;
        }
        synchronized (this) {
            refill();
            return balance >= 0 ? 0 : (long) Math.ceil(-balance * 1_000 / perSecond);
        }
    }

    /** All that has been spent since the replica started, with a limit or without. */
    public long spent() {
        return spent.sum();
    }

    private void refill() {
        long now = env.nanoTime();
        balance = Math.min(perSecond, balance + perSecond * (now - balancedAt) / NANOS_PER_SECOND);
        balancedAt = now;
    }
}
