package org.ostraca.query.value;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;

/**
 * The combinations of values that a document has at several paths, which indexes store and sorts choose from. An array
 * gives a tuple for each element, and paths through the same array take their values from the same element.
 */
public final class PathTuples {
    private static final BsonValue EMPTY_ARRAY = new BsonUndefined();
    private static final int FINISHED = Integer.MAX_VALUE;

    private final List<FieldPath> paths;
    private final Coded parallelArrays;
    private final boolean sorting;
    private final List<@Nullable BsonValue[]> tuples = new ArrayList<>(1);
    private long arrayPaths;

    private PathTuples(List<FieldPath> paths, Coded parallelArrays, boolean sorting) {
        this.sorting = sorting;
        this.paths = paths;
        this.parallelArrays = parallelArrays;
    }

    /** Two different arrays would multiply the tuples, and are refused with the given code. */
    public static PathTuples of(BsonDocument document, List<FieldPath> paths, Coded parallelArrays) {
        return new PathTuples(paths, parallelArrays, false).expand(document);
    }

    /** Here an empty array is undefined even if a position names it. Stored indexes hold that one as it is. */
    public static PathTuples forSort(BsonDocument document, List<FieldPath> paths) {
        return new PathTuples(paths, ErrorCode.BAD_VALUE, true).expand(document);
    }

    /** At least one tuple. A missing value is null, and an empty array at the end of a path is undefined. */
    public List<@Nullable BsonValue[]> tuples() {
        return tuples;
    }

    /** Bit i is set if path i met an array. */
    public long arrayPaths() {
        return arrayPaths;
    }

    private PathTuples expand(BsonDocument document) {
        @Nullable BsonValue[] values = new BsonValue[paths.size()];
        int[] depths = new int[values.length];
        boolean finished = true;
        for (int i = 0; i < values.length; i++) {
            values[i] = document;
            finished &= advance(i, values, depths) == null;
        }
        if (finished) {
            tuples.add(values);
        } else {
            expand(values, depths);
        }
        return this;
    }

    private void expand(@Nullable BsonValue[] values, int[] depths) {
        BsonArray array = null;
        FieldPath arrayPath = null;
        @Nullable FieldPath[] met = new FieldPath[values.length];
        for (int i = 0; i < values.length; i++) {
            BsonArray reached = advance(i, values, depths);
            if (reached != null) {
                FieldPath at = paths.get(i).slice(0, depths[i]);
                met[i] = at;
                if (arrayPath == null || at.size() < arrayPath.size()) {
                    array = reached;
                    arrayPath = at;
                }
            }
        }
        if (array == null || arrayPath == null) {
            tuples.add(values);
            return;
        }
        for (FieldPath at : met) {
            // One that was reached by a position in this array waits until this one is expanded.
            if (at != null && !at.startsWith(arrayPath)) {
                throw parallelArrays.error(
                        "One key cannot span two arrays, and both '" + arrayPath + "' and '" + at + "' are arrays");
            }
        }
        for (BsonValue element : array.isEmpty() ? List.of(EMPTY_ARRAY) : array) {
            @Nullable BsonValue[] nextValues = values.clone();
            int[] nextDepths = depths.clone();
            for (int i = 0; i < values.length; i++) {
                if (!arrayPath.equals(met[i])) {
                    continue;
                }
                if (depths[i] == paths.get(i).size()) {
                    nextValues[i] = element;
                    nextDepths[i] = FINISHED;
                } else {
                    nextValues[i] = element.isDocument() ? element : null;
                }
            }
            expand(nextValues, nextDepths);
        }
    }

    /** Follows one path to its end, or to an array that must be expanded, which it returns. */
    private @Nullable BsonArray advance(int index, @Nullable BsonValue[] values, int[] depths) {
        FieldPath path = paths.get(index);
        while (depths[index] != FINISHED) {
            BsonValue value = values[index];
            boolean atEnd = depths[index] == path.size();
            if (value instanceof BsonArray array) {
                arrayPaths |= 1L << index;
                int position = atEnd ? -1 : FieldPath.arrayIndex(path.part(depths[index]));
                if (position < 0 || position >= array.size()) {
                    return array;
                }
                refuseAmbiguity(array, path.part(depths[index]));
                values[index] = array.get(position);
                depths[index] = depths[index] + 1 == path.size() ? FINISHED : depths[index] + 1;
                if (sorting && depths[index] == FINISHED && values[index] instanceof BsonArray last && last.isEmpty()) {
                    values[index] = EMPTY_ARRAY;
                }
            } else if (!atEnd && value instanceof BsonDocument document) {
                values[index] = path.partIn(document, depths[index]++);
            } else {
                values[index] = atEnd ? value : null;
                depths[index] = FINISHED;
            }
        }
        return null;
    }

    private static void refuseAmbiguity(BsonArray array, String name) {
        if (array.stream().anyMatch(element -> element instanceof BsonDocument child && child.containsKey(name))) {
            throw TupleError.AMBIGUOUS_POSITION.error(
                    "'" + name + "' is both a position in an array and a field of one of its elements");
        }
    }

    private enum TupleError implements Coded {
        AMBIGUOUS_POSITION(16746);

        private final int code;

        TupleError(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
