package org.ostraca.router.shape;

import org.ostraca.cluster.protocol.Effort;

/** One run of a query, with all the batches of its cursor. */
public record Execution(long micros, long firstMicros, long returned, int batches, Effort effort) {
    public static Execution first(long micros, long returned, Effort effort) {
        return new Execution(micros, micros, returned, 1, effort);
    }

    public Execution andBatch(long moreMicros, long documents, Effort more) {
        return new Execution(micros + moreMicros, firstMicros, returned + documents, batches + 1, effort.plus(more));
    }
}
