package org.ostraca.query.filter;

import org.ostraca.base.error.Coded;

/** The codes without a name that filters raise. */
enum FilterError implements Coded {
    OPTIONS_THEN_REGEX_FLAGS(51074),
    REGEX_FLAGS_THEN_OPTIONS(51075),
    WHERE_WITH_SCOPE(4649201),
    NEAR_NOT_ALLOWED(5626500);

    private final int code;

    FilterError(int code) {
        this.code = code;
    }

    @Override
    public int code() {
        return code;
    }
}
