package org.ostraca.wire;

import org.ostraca.base.error.Coded;

/** MongoDB's unnamed codes for messages that it cannot take. */
enum ProtocolCode implements Coded {
    SECOND_BODY(40430),
    REPEATED_SEQUENCE(40431),
    UNKNOWN_SECTION(40432),
    SEQUENCE_REPEATS_FIELD(40433),
    NO_BODY(40587),
    LEGACY_QUERY(5739101);

    private final int code;

    ProtocolCode(int code) {
        this.code = code;
    }

    @Override
    public int code() {
        return code;
    }
}
