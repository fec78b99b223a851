package org.ostraca.index;

/** A finished index, with the union of {@link IndexKeys#multikeyFields} over every document that it has held. */
public record AvailableIndex(IndexSpec spec, long multikeyFields) {
    boolean isMultikey(int field) {
        if (spec.textFields() != null) {
            return spec.fields().get(field).kind() == KeyField.Kind.TEXT;
        }
        return (multikeyFields >> field & 1) != 0
                || spec.isGeospatial()
                || spec.fields().get(field).kind() == KeyField.Kind.WILDCARD;
    }
}
