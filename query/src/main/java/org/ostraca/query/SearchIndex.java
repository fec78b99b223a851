package org.ostraca.query;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.text.TextFields;

/** What {@code $text} and {@code $geoNear} need to know of an index: they take their fields from it. */
public interface SearchIndex {

    boolean hidden();

    @Nullable
    TextFields textFields();

    /** The field of a {@code 2d} index, or the first of a {@code 2dsphere} one. */
    @Nullable
    FieldPath placeField(boolean onPlane);
}
