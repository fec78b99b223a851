package org.ostraca.index;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyDecoding;

/**
 * One part of an index's keys, and the values of it that a scan wants.
 *
 * @param path where documents have this value; null for a cell, a term, a path's name or a token
 * @param multikey whether one document can have several values here
 * @param width of a token, which is the same for all that the scan keeps. Zero for an encoded value
 */
record KeyColumn(
        String name, @Nullable FieldPath path, boolean descending, boolean multikey, Bounds bounds, int width) {
    /** A column that holds something other than a field's value. */
    static KeyColumn derived(String name, boolean descending, boolean multikey, Bounds bounds) {
        return new KeyColumn(name, null, descending, multikey, bounds, 0);
    }

    @SuppressWarnings("ReferenceEquality") // Only the constant stands for no condition.
    boolean isBounded() {
        return bounds != Bounds.ALL;
    }

    boolean hasOneValue() {
        return width > 0 || (bounds.isPoints() && bounds.intervals().size() == 1);
    }

    /** Where its value ends in a key. */
    int end(byte[] key, int at) {
        return width > 0 ? at + width : KeyDecoding.end(key, at, descending);
    }

    /** Its intervals are counted here in the order of the keys. */
    Interval interval(int position) {
        List<Interval> intervals = bounds.intervals();
        return intervals.get(descending ? intervals.size() - 1 - position : position);
    }

    KeyColumn with(Bounds narrower) {
        return new KeyColumn(name, path, descending, multikey, narrower, width);
    }
}
