package org.ostraca.replication;

/**
 * A group begins a new generation when it is recovered from a minority. That is the high part of its terms, so a later
 * generation's terms are above all earlier ones. Replicas of different generations do not talk to each other.
 */
public final class Generations {
    private static final int TERM_BITS = 26;
    private static final int MILLIS_PER_GENERATION = 64;

    private Generations() {}

    /** Zero in a group that was never recovered. */
    public static long of(long term) {
        return term >> TERM_BITS;
    }

    /** The date tells which of two recoveries that know nothing of each other is the later. */
    public static long firstTermAfter(long term, long nowMillis) {
        return Math.max(of(term) + 1, nowMillis / MILLIS_PER_GENERATION) << TERM_BITS;
    }

    /** A replica that has yet to meet a leader belongs to no generation. */
    public static boolean mayTalk(long ownTerm, long sendersTerm) {
        return ownTerm == 0 || of(ownTerm) == of(sendersTerm);
    }
}
