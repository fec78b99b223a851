package org.ostraca.query;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.vector.Nearest;
import org.ostraca.query.vector.VectorField;
import org.ostraca.query.vector.VectorQuery;

/** What {@code $text}, {@code $geoNear} and vector searches need to know of an index: they take their fields from it. */
public interface SearchIndex {

    String name();

    boolean hidden();

    /** Whether it is one of Atlas's, which have commands of their own and serve only searches that name them. */
    default boolean isSearchIndex() {
        return false;
    }

    /** Empty unless it is a vector index. */
    List<VectorField> vectorFields();

    /** Throws unless one of the indexes can answer the query. */
    static Nearest answering(VectorQuery query, List<? extends SearchIndex> indexes) {
        String named = query.index();
        for (SearchIndex index : indexes) {
            for (VectorField field : index.vectorFields()) {
                if (!index.hidden()
                        && (named == null ? !index.isSearchIndex() : named.equals(index.name()))
                        && field.path().toString().equals(query.path())) {
                    return new Nearest(query, index.name(), field);
                }
            }
        }
        throw ErrorCode.INDEX_NOT_FOUND.error(
                "The collection has no " + (named == null ? "cosmosSearch index" : "vector index '" + named + "'")
                        + " of the path '" + query.path() + "'");
    }

    @Nullable
    TextFields textFields();

    /** The field of a {@code 2d} index, or the first of a {@code 2dsphere} one. */
    @Nullable
    FieldPath placeField(boolean onPlane);
}
