package org.ostraca.query.value;

import java.util.List;

/**
 * What a planner must know before it moves an expression or a filter.
 *
 * @param random whether it can give two results for one document
 * @param canFail whether some document can make it raise an error
 */
public record Effects(PathSet reads, boolean random, boolean canFail) {

    public static final Effects NONE = reading(PathSet.NONE);

    public static Effects reading(PathSet paths) {
        return new Effects(paths, false, false);
    }

    public static Effects ofAll(List<Effects> parts) {
        return new Effects(
                PathSet.union(parts.stream().map(Effects::reads).toList()),
                parts.stream().anyMatch(Effects::random),
                parts.stream().anyMatch(Effects::canFail));
    }

    public Effects plus(Effects other) {
        return ofAll(List.of(this, other));
    }
}
