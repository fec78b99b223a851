package org.ostraca.shard.layout;

import java.util.concurrent.atomic.LongAdder;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.Deadline;

/** How many operations clients ask of this replica. It is not stored. */
public final class ClientLoad {
    private final LongAdder operations = new LongAdder();
    private final Deadline period;
    private volatile long perSecond;

    ClientLoad(Env env) {
        period = new Deadline(env, 0);
    }

    public void add(int count) {
        operations.add(count);
    }

    /** Ends the period that {@link #perSecond} is about. Called by one thread. */
    public void tick() {
        perSecond = operations.sumThenReset() * 1_000 / Math.max(1, period.elapsedMillis());
        period.restart(0);
    }

    public long perSecond() {
        return perSecond;
    }
}
