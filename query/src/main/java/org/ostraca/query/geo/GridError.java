package org.ostraca.query.geo;

import org.ostraca.base.error.Coded;

/** The codes for values that a geospatial index cannot hold. */
enum GridError implements Coded {
    OUTSIDE_GRID(13027),
    NOT_GEOMETRY(16755),
    NOT_A_PAIR(16804);

    private final int code;

    GridError(int code) {
        this.code = code;
    }

    @Override
    public int code() {
        return code;
    }
}
