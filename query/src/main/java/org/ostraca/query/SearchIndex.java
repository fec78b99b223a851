package org.ostraca.query;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.vector.VectorField;

/** What {@code $text}, {@code $geoNear} and vector searches need to know of an index: they take their fields from it. */
public interface SearchIndex {

    String name();

    boolean hidden();

    /** Empty unless it is a vector index. */
    List<VectorField> vectorFields();

    @Nullable
    TextFields textFields();

    /** The field of a {@code 2d} index, or the first of a {@code 2dsphere} one. */
    @Nullable
    FieldPath placeField(boolean onPlane);
}
