package org.ostraca.tools.client;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import java.util.Set;

/** Which failures a long-running client outlasts. */
public final class Failures {
    public static final int HISTORY_LOST = 286;

    /** Of networks, elections and restarts; and of a cursor that one of those, or a drop, has ended. */
    private static final Set<Integer> PASSING = Set.of(
            6, 7, 43, 89, 91, 133, 134, 136, 175, 189, 237, 239, 262, 9001, 10107, 11600, 11602, 13388, 13435, 13436);

    private Failures() {}

    public static boolean passes(MongoException failure) {
        return failure instanceof MongoSocketException
                || failure instanceof MongoTimeoutException
                || PASSING.contains(failure.getCode())
                || failure.hasErrorLabel("ResumableChangeStreamError")
                || failure.hasErrorLabel("RetryableWriteError")
                || (failure.getCause() instanceof MongoException cause && passes(cause));
    }

    /** In one line, without the whole reply. */
    public static String describe(Throwable failure) {
        return failure instanceof MongoCommandException refusal
                ? "error " + refusal.getCode() + ": " + refusal.getErrorMessage()
                : failure instanceof MongoTimeoutException ? "no server answers" : String.valueOf(failure.getMessage());
    }
}
