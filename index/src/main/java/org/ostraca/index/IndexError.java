package org.ostraca.index;

import org.ostraca.base.error.Coded;

/** The codes without a name that indexes raise. */
enum IndexError implements Coded {
    TOO_MANY_FIELDS(13103),
    UNIQUE_HASHED(16764),
    HASHED_ARRAY(16766),
    SECOND_PLANE_FIELD(16800),
    PLANE_FIELD_NOT_FIRST(16801),
    SECOND_HASHED_FIELD(31303),
    BOUNDS_DO_NOT_FIT_INDEX(51174),
    MIN_NOT_BELOW_MAX(51175),
    MIN_AND_MAX_DIFFER(51176),
    COMPUTED_WILDCARD_PROJECTION(51271),
    SECOND_WILDCARD_FIELD(7246201),
    WILDCARD_AS_TYPE(7246202),
    WILDCARD_COVERS_FIELD(7246204),
    WILDCARD_INCLUDES_FIELD(7246208),
    WILDCARD_DOES_NOT_EXCLUDE_FIELD(7246209),
    ARRAY_BESIDE_WILDCARD(7246301);

    private final int code;

    IndexError(int code) {
        this.code = code;
    }

    @Override
    public int code() {
        return code;
    }
}
