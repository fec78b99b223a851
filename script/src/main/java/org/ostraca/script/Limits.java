package org.ostraca.script;

import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** What one call of a script may take. A script cannot catch these errors. */
public final class Limits {
    public static final long MILLIS = 5_000;
    static final int MEMORY_BYTES = 64 * 1024 * 1024;

    private Limits() {}

    static OstracaException timeExceeded() {
        return ErrorCode.JS_INTERPRETER_FAILURE.error("The script ran past its time limit of " + MILLIS / 1000 + " s");
    }

    static OstracaException memoryExceeded() {
        return ErrorCode.JS_INTERPRETER_FAILURE.error(
                "The script needs more than its memory limit of " + (MEMORY_BYTES >> 20) + " MB");
    }

    static OstracaException stackExceeded() {
        return ErrorCode.JS_INTERPRETER_FAILURE.error("The script ran past its stack limit: too much recursion");
    }
}
