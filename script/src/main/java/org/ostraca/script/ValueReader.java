package org.ostraca.script;

import java.util.Base64;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.value.Values;

/**
 * Reads a value that a script gives back. A letter names its type. A number ends with a semicolon, and a text follows its
 * length. A document or an array ends with a dot, and starts with its position among those that the script was given, or
 * with -1: that brings back what JavaScript does not keep, which is the types of numbers and the order of fields.
 *
 * <p>A script can make any text. An invalid one throws {@link IllegalArgumentException}.
 */
final class ValueReader {
    private static final Coded NULL_IN_NAME = () -> 16985;
    private static final Coded TOO_DEEP = () -> 17279;
    private static final double MAX_EXACT = 0x1p53;
    private static final int CONTAINER_BYTES = 192;
    private static final int MEMBER_BYTES = 96;

    private final String text;
    private final List<BsonValue> given;
    private final boolean stored;
    private final Reservation memory;
    private int at;

    ValueReader(String text, List<BsonValue> given, boolean stored, Reservation memory) {
        this.text = text;
        this.given = given;
        this.stored = stored;
        this.memory = memory;
    }

    static OstracaException tooDeep() {
        return TOO_DEEP.error("A script's value has more than " + BsonLimits.MAX_DEPTH
                + " levels of nesting: does it contain itself?");
    }

    BsonValue readAll() {
        try {
            return value(null, 1);
        } catch (IndexOutOfBoundsException e) {
            throw new IllegalArgumentException("it is malformed", e);
        }
    }

    /** The earlier value is what stood in this place when the script was given it. */
    private BsonValue value(@Nullable BsonValue earlier, int depth) {
        return switch (text.charAt(at++)) {
            case 'n' -> number(Double.parseDouble(word()), earlier);
            case 'D' -> new BsonDouble(Double.parseDouble(word()));
            case 's' -> new BsonString(string());
            case 't' -> BsonBoolean.TRUE;
            case 'f' -> BsonBoolean.FALSE;
            case 'z' -> BsonNull.VALUE;
            case 'u' -> new BsonUndefined();
            case 'i' -> new BsonInt32(Integer.parseInt(word()));
            case 'l' -> new BsonInt64(Long.parseLong(word()));
            case 'm' -> new BsonDecimal128(Decimal128.parse(shortString()));
            case 'd' -> new BsonDateTime(Long.parseLong(word()));
            case 'o' -> new BsonObjectId(new ObjectId(word()));
            case 'T' -> new BsonTimestamp(Integer.parseUnsignedInt(word()), Integer.parseUnsignedInt(word()));
            case 'b' ->
                new BsonBinary(
                        (byte) Integer.parseInt(word()), Base64.getDecoder().decode(string()));
            case 'r' -> new BsonRegularExpression(withoutNull(string()), withoutNull(shortString()));
            case 'c' -> new BsonJavaScript(string());
            case '<' -> new BsonMinKey();
            case '>' -> new BsonMaxKey();
            case '=' -> unchanged();
            case '{' -> document(origin(depth), depth);
            case '[' -> array(origin(depth), earlier, depth);
            default -> throw new IllegalArgumentException("it is malformed");
        };
    }

    private BsonValue number(double value, @Nullable BsonValue earlier) {
        boolean whole = Double.compare(value, (double) (long) value) == 0 && Math.abs(value) <= MAX_EXACT;
        if (whole && stored && earlier instanceof BsonInt64) {
            return new BsonInt64((long) value);
        }
        boolean integer = earlier instanceof BsonInt32 || (stored && !(earlier instanceof BsonDouble));
        return whole && integer && value == (int) value ? new BsonInt32((int) value) : new BsonDouble(value);
    }

    private BsonValue unchanged() {
        BsonValue value = given.get(Integer.parseInt(word()));
        if (value.isDocument() || value.isArray()) {
            throw new IllegalArgumentException("it is malformed");
        }
        // It may be named many times, and each is a copy once it is encoded.
        memory.require(RawDocument.of(new BsonDocument("", value)).byteLength());
        return value;
    }

    private @Nullable BsonValue origin(int depth) {
        if (depth > BsonLimits.MAX_DEPTH) {
            throw tooDeep();
        }
        memory.require(CONTAINER_BYTES);
        int position = Integer.parseInt(word());
        return position < 0 ? null : given.get(position);
    }

    private BsonDocument document(@Nullable BsonValue origin, int depth) {
        BsonDocument before =
                origin instanceof BsonDocument document ? Values.shallowCopy(document) : new BsonDocument();
        // A script can empty a large document and name it many times, so the copy counts whatever is left of it.
        memory.require(
                (long) MEMBER_BYTES * before.size() + (origin instanceof RawDocument raw ? raw.byteLength() : 0));
        BsonDocument fields = new BsonDocument();
        while (hasMember()) {
            at++;
            String name = withoutNull(string());
            fields.put(name, value(before.get(name), depth + 1));
        }
        // JavaScript puts names that are numbers first.
        before.keySet().retainAll(fields.keySet());
        before.putAll(fields);
        return before;
    }

    /** In MongoDB, only an array that stays inside its document keeps its integers. */
    private BsonArray array(@Nullable BsonValue origin, @Nullable BsonValue earlier, int depth) {
        List<BsonValue> before = origin instanceof BsonArray array && (stored || earlier != null) ? array : List.of();
        BsonArray elements = new BsonArray();
        while (hasMember()) {
            elements.add(value(elements.size() < before.size() ? before.get(elements.size()) : null, depth + 1));
        }
        return elements;
    }

    private boolean hasMember() {
        if (text.charAt(at) == '.') {
            at++;
            return false;
        }
        memory.require(MEMBER_BYTES);
        return true;
    }

    private String word() {
        int end = text.indexOf(';', at);
        String word = checkShort(text.substring(at, end));
        at = end + 1;
        return word;
    }

    private String string() {
        int length = Integer.parseInt(word());
        at += length;
        return text.substring(at - length, at);
    }

    private String shortString() {
        return checkShort(string());
    }

    /** Parsing a number takes more than linear time. */
    private static String checkShort(String word) {
        if (word.length() > 256) {
            throw new IllegalArgumentException("it is too long");
        }
        return word;
    }

    private static String withoutNull(String name) {
        if (name.indexOf(0) >= 0) {
            throw NULL_IN_NAME.error("A field's name or a regular expression cannot contain a null byte");
        }
        return name;
    }
}
