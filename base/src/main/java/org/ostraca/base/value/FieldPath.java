package org.ostraca.base.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;

/** A dotted path, split once. It has at least one part. */
public final class FieldPath {
    private static final int MAX_INDEX_DIGITS = 9;

    private final String dotted;
    private final List<String> parts;

    /** The same, for the walks that are made for each document. */
    private final String[] names;

    private final byte[][] encoded;

    private FieldPath(String dotted, List<String> parts) {
        this.dotted = dotted;
        this.parts = parts;
        names = parts.toArray(new String[0]);
        encoded = new byte[names.length][];
        for (int i = 0; i < names.length; i++) {
            encoded[i] = names[i].getBytes(UTF_8);
        }
    }

    /** Splits at the dots and checks nothing, as filters do. */
    public static FieldPath of(String dotted) {
        return new FieldPath(dotted, dotted.indexOf('.') < 0 ? List.of(dotted) : List.of(dotted.split("\\.", -1)));
    }

    /** Splits at the dots and applies the rules of aggregation: no part is empty or starts with a dollar sign. */
    public static FieldPath parse(String dotted) {
        if (dotted.isEmpty()) {
            throw PathError.EMPTY_PATH.error("A field path cannot be empty");
        }
        if (dotted.endsWith(".")) {
            throw PathError.TRAILING_DOT.error("The field path '" + dotted + "' cannot end with a dot");
        }
        FieldPath path = of(dotted);
        if (path.size() > BsonLimits.MAX_DEPTH) {
            throw ErrorCode.OVERFLOW.error("A field path has at most " + BsonLimits.MAX_DEPTH + " parts");
        }
        path.parts.forEach(FieldPath::checkName);
        return path;
    }

    /** Applies the rules of aggregation to one field name. */
    public static void checkName(String name) {
        if (name.isEmpty()) {
            throw PathError.EMPTY_NAME.error("A field name in a path cannot be empty");
        }
        if (isOperator(name)) {
            throw PathError.DOLLAR_PREFIX.error(
                    "The field name '" + name + "' cannot start with '$': use $getField or $setField");
        }
        if (name.indexOf(0) >= 0) {
            throw PathError.NULL_BYTE.error("A field name cannot contain a null byte");
        }
        if (name.indexOf('.') >= 0) {
            throw PathError.DOT_IN_NAME.error(
                    "The field name '" + name + "' cannot contain a dot: use $getField or $setField");
        }
    }

    /** Whether the name starts with a dollar sign, and is not one of the fields of a DBRef. */
    public static boolean isOperator(String name) {
        return name.startsWith("$") && !isDbRefField(name);
    }

    public static boolean isDbRefField(String name) {
        return name.equals("$ref") || name.equals("$id") || name.equals("$db");
    }

    /** The array position that a name spells without sign or leading zero, otherwise -1. Filters read paths so. */
    public static int arrayIndex(String name) {
        return name.length() <= MAX_INDEX_DIGITS && isNumber(name) ? Integer.parseInt(name) : -1;
    }

    /** The array position that a name of digits spells, even {@code 01}, otherwise -1. Updates read paths so. */
    public static int lenientIndex(String name) {
        return isDigits(name) ? (int) Double.parseDouble(name) : -1;
    }

    /** A field of a document, or the element at a {@link #lenientIndex}. */
    public static @Nullable BsonValue child(@Nullable BsonValue parent, String name) {
        if (parent instanceof BsonArray array) {
            int position = lenientIndex(name);
            return position >= 0 && position < array.size() ? array.get(position) : null;
        }
        return parent instanceof BsonDocument document ? document.get(name) : null;
    }

    /** Whether the name is digits without a leading zero. */
    public static boolean isNumber(String name) {
        return (name.length() == 1 || !name.startsWith("0")) && isDigits(name);
    }

    public static boolean isDigits(String name) {
        for (int i = 0; i < name.length(); i++) {
            if (name.charAt(i) < '0' || name.charAt(i) > '9') {
                return false;
            }
        }
        return !name.isEmpty();
    }

    public List<String> parts() {
        return parts;
    }

    public int size() {
        return names.length;
    }

    public String part(int index) {
        return names[index];
    }

    /** The document's field that has the name of a part. */
    public @Nullable BsonValue partIn(BsonDocument document, int index) {
        return document instanceof RawDocument raw ? raw.field(encoded[index]) : document.get(names[index]);
    }

    /** The parts from {@code from} up to but not including {@code to}. */
    public FieldPath slice(int from, int to) {
        List<String> kept = parts.subList(from, to);
        return new FieldPath(String.join(".", kept), kept);
    }

    /** Whether this path is the other or lies below it. */
    public boolean startsWith(FieldPath other) {
        return size() >= other.size() && parts.subList(0, other.size()).equals(other.parts);
    }

    /** The value reached through documents alone. An array on the way makes it missing. */
    public @Nullable BsonValue get(BsonDocument document) {
        BsonValue value = document;
        for (int i = 0; i < names.length; i++) {
            if (!(value instanceof BsonDocument parent)) {
                return null;
            }
            value = partIn(parent, i);
        }
        return value;
    }

    /** Every value at the path. An array on the way or at the end stands for its elements, unless a number picks one. */
    public List<BsonValue> valuesIn(BsonDocument document) {
        List<BsonValue> values = new ArrayList<>();
        collect(document, 0, values);
        return values;
    }

    private void collect(@Nullable BsonValue value, int depth, List<BsonValue> values) {
        if (depth == size()) {
            if (value instanceof BsonArray array) {
                values.addAll(array);
            } else if (value != null) {
                values.add(value);
            }
        } else if (value instanceof BsonDocument document) {
            collect(partIn(document, depth), depth + 1, values);
        } else if (value instanceof BsonArray array) {
            int index = arrayIndex(part(depth));
            if (!isDigits(part(depth))) {
                array.stream().filter(BsonValue::isDocument).forEach(element -> collect(element, depth, values));
            } else if (index >= 0 && index < array.size()) {
                collect(array.get(index), depth + 1, values);
            }
        }
    }

    /** A copy of the document with the value set, or removed if null. What is on the way becomes a document. */
    public BsonDocument with(BsonDocument document, @Nullable BsonValue value) {
        return with(document, 0, value);
    }

    private BsonDocument with(BsonDocument document, int depth, @Nullable BsonValue value) {
        BsonDocument copy = Values.shallowCopy(document);
        String name = names[depth];
        if (depth == size() - 1) {
            if (value == null) {
                copy.remove(name);
            } else {
                copy.put(name, value);
            }
        } else if (copy.get(name) instanceof BsonDocument child) {
            copy.put(name, with(child, depth + 1, value));
        } else if (value != null) {
            copy.put(name, with(RawDocument.EMPTY, depth + 1, value));
        }
        return copy;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FieldPath that && dotted.equals(that.dotted);
    }

    @Override
    public int hashCode() {
        return dotted.hashCode();
    }

    @Override
    public String toString() {
        return dotted;
    }

    private enum PathError implements Coded {
        EMPTY_NAME(15998),
        DOLLAR_PREFIX(16410),
        NULL_BYTE(16411),
        DOT_IN_NAME(16412),
        EMPTY_PATH(40352),
        TRAILING_DOT(40353);

        private final int code;

        PathError(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
