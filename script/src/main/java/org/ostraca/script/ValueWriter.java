package org.ostraca.script;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.TypeNames;

/**
 * Writes values for one call of a script, as JSON of the form {@code [values, links]}. The engine parses JSON much faster
 * than it runs code, so only what JSON lacks is left to code.
 *
 * <p>Every document, array and value of another type than JSON's is an element of {@code values}, with a null in its place.
 * For each but the first, {@code links} has its parent's position, its name there, and a letter for its type or a 0. Such a text starts with a space.
 *
 * <p>A small value that would come back the same without its position is written as bare JSON.
 */
final class ValueWriter {
    private static final long MAX_DATE_MILLIS = 8_640_000_000_000_000L;

    /** The text as it grows, as a string and as bytes, and the values that are kept. */
    private static final int BYTES_PER_CHARACTER = 8;

    private static final int STEP_CHARACTERS = 4_096;
    private static final int MAX_BARE_CHARACTERS = 1_024;

    private final Reservation memory;
    private final boolean stored;
    private final List<BsonValue> written = new ArrayList<>();
    private StringBuilder values = new StringBuilder();
    private StringBuilder links = new StringBuilder();
    private long reservedCharacters;

    ValueWriter(Reservation memory, boolean stored) {
        this.stored = stored;
        this.memory = memory;
    }

    /** The elements of {@code values} in all texts so far. The script names them by their positions here. */
    List<BsonValue> written() {
        return written;
    }

    String write(BsonValue root) {
        values = new StringBuilder();
        links = new StringBuilder();
        reservedCharacters = 0;
        // Only a stored script's whole numbers are integers by themselves.
        if (stored && bare(root)) {
            return values.toString();
        }
        values.setLength(0);
        values.append(" [[");
        int first = written.size();
        written.add(new BsonArray(List.of(root)));
        for (int at = first; at < written.size(); at++) {
            values.append(at == first ? "" : ",");
            element(written.get(at), at - first);
        }
        return values.append("],[").append(links).append("]]").toString();
    }

    static boolean mayBeIndex(String name) {
        return !name.isEmpty() && name.charAt(0) >= '0' && name.charAt(0) <= '9';
    }

    private boolean bare(BsonValue value) {
        switch (value.getBsonType()) {
            case INT32, BOOLEAN, NULL -> member(value, 0, "");
            case STRING -> {
                if (value.asString().getValue().length() > MAX_BARE_CHARACTERS) {
                    return false;
                }
                member(value, 0, "");
            }
            case DOCUMENT -> {
                String separator = "{";
                for (Map.Entry<String, BsonValue> field : value.asDocument().entrySet()) {
                    quote(field.getKey(), values.append(separator)).append(':');
                    if (mayBeIndex(field.getKey()) || !bare(field.getValue())) {
                        return false;
                    }
                    separator = ",";
                }
                values.append(separator.equals("{") ? "{}" : "}");
            }
            case ARRAY -> {
                String separator = "[";
                for (BsonValue element : value.asArray()) {
                    values.append(separator);
                    if (!bare(element)) {
                        return false;
                    }
                    separator = ",";
                }
                values.append(separator.equals("[") ? "[]" : "]");
            }
            default -> {
                return false;
            }
        }
        return values.length() <= MAX_BARE_CHARACTERS;
    }

    private void reserve(int more) {
        long characters = (long) values.length() + links.length() + more;
        if (characters > Limits.MEMORY_BYTES / 2) {
            throw Limits.memoryExceeded();
        }
        if (characters > reservedCharacters) {
            long step = characters - reservedCharacters + Math.min(characters, STEP_CHARACTERS);
            memory.require(step * BYTES_PER_CHARACTER);
            reservedCharacters += step;
        }
    }

    private void element(BsonValue value, int position) {
        switch (value.getBsonType()) {
            case DOCUMENT -> {
                String separator = "{";
                for (Map.Entry<String, BsonValue> field : value.asDocument().entrySet()) {
                    quote(field.getKey(), values.append(separator)).append(':');
                    member(field.getValue(), position, field.getKey());
                    separator = ",";
                }
                values.append(separator.equals("{") ? "{}" : "}");
            }
            case ARRAY -> {
                values.append('[');
                int index = 0;
                for (BsonValue member : value.asArray()) {
                    values.append(index == 0 ? "" : ",");
                    member(member, position, Integer.toString(index++));
                }
                values.append(']');
            }
            default -> special(value);
        }
    }

    private void member(BsonValue value, int parent, String name) {
        reserve(0);
        String kind = kindOf(value);
        if (kind != null) {
            values.append("null");
            links.append(links.isEmpty() ? "" : ",").append(parent).append(',');
            quote(name, links).append(',').append(kind.isEmpty() ? "0" : '"' + kind + '"');
            written.add(value);
            return;
        }
        switch (value.getBsonType()) {
            case STRING -> quote(value.asString().getValue(), values);
            case INT32 -> values.append(value.asInt32().getValue());
            case DOUBLE -> values.append(value.asDouble().getValue());
            case BOOLEAN -> values.append(value.asBoolean().getValue());
            default -> values.append("null");
        }
    }

    /** Null for a value that stands in its place. */
    private static @Nullable String kindOf(BsonValue value) {
        return switch (value.getBsonType()) {
            case STRING, INT32, BOOLEAN, NULL -> null;
            case DOUBLE -> Double.isFinite(value.asDouble().getValue()) ? null : "n";
            case DOCUMENT, ARRAY -> "";
            case OBJECT_ID -> "o";
            case INT64 -> "l";
            case DECIMAL128 -> "m";
            case DATE_TIME -> Math.abs((double) value.asDateTime().getValue()) < MAX_DATE_MILLIS ? "d" : "=";
            case TIMESTAMP -> "T";
            case BINARY -> "b";
            case REGULAR_EXPRESSION -> "r";
            case UNDEFINED -> "u";
            case MIN_KEY -> "<";
            case MAX_KEY -> ">";
            default -> "=";
        };
    }

    private void special(BsonValue value) {
        switch (value.getBsonType()) {
            case DOUBLE -> quote(Double.toString(value.asDouble().getValue()), values);
            case OBJECT_ID -> quote(value.asObjectId().getValue().toHexString(), values);
            case INT64 -> quote(Long.toString(value.asInt64().getValue()), values);
            case DECIMAL128 -> quote(value.asDecimal128().getValue().toString(), values);
            case DATE_TIME -> values.append(value.asDateTime().getValue());
            case TIMESTAMP ->
                values.append('[')
                        .append(Integer.toUnsignedLong(value.asTimestamp().getTime()))
                        .append(',')
                        .append(Integer.toUnsignedLong(value.asTimestamp().getInc()))
                        .append(']');
            case BINARY -> {
                reserve(value.asBinary().getData().length);
                values.append('[')
                        .append(Byte.toUnsignedInt(value.asBinary().getType()))
                        .append(',');
                quote(Base64.getEncoder().encodeToString(value.asBinary().getData()), values)
                        .append(']');
            }
            case REGULAR_EXPRESSION -> {
                quote(value.asRegularExpression().getPattern(), values.append('['))
                        .append(',');
                quote(value.asRegularExpression().getOptions(), values).append(']');
            }
            case JAVASCRIPT -> quote(value.asJavaScript().getCode(), values);
            case SYMBOL -> quote(value.asSymbol().getSymbol(), values);
            default -> quote(TypeNames.of(value), values);
        }
    }

    private StringBuilder quote(String text, StringBuilder out) {
        reserve(text.length());
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == '\\') {
                out.append("\\u00").append(Character.forDigit(c >> 4, 16)).append(Character.forDigit(c & 15, 16));
                reserve(text.length() - i);
            } else {
                out.append(c);
            }
        }
        return out.append('"');
    }
}
