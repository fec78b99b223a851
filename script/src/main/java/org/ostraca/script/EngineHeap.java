package org.ostraca.script;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Uses QuickJS's own structures in its memory. The engine takes as long to run a few lines of JavaScript as the database
 * takes to update a document, so ordinary values are not left to {@code values.js} to encode.
 *
 * <p>The offsets are those of the one build of the engine that is in use, and {@code ScriptTest} fails with any other. Nothing
 * here is trusted: a script that corrupts the engine can only change what it sends.
 */
final class EngineHeap {
    /** The first two elements of {@code mailbox} in {@code values.js}, and the positions of the others. */
    private static final long FIRST_MARK = 0x4f535452;

    private static final long SECOND_MARK = 0x41434121;
    private static final int OUTGOING = 2;
    private static final int RECEIVED = 3;
    private static final int OBJECT_PROTOTYPE = 4;
    private static final int OBJECT_ID_PROTOTYPE = 5;
    private static final int NUMBER_LONG_PROTOTYPE = 6;
    private static final int BUILT_IN = 7;
    private static final int ENTRY = 8;
    private static final int SIGNAL = 9;
    private static final int SCALARS = 10;
    private static final int USUAL = 11;

    // A value has 64 bits: a tag and an integer or address, or else a double less an addend.
    private static final int TAG_BIG_INT = -9;
    private static final int TAG_STRING = -7;
    private static final int TAG_OBJECT = -1;
    private static final int TAG_INT = 0;
    private static final int TAG_BOOL = 1;
    private static final int TAG_NULL = 2;
    private static final int TAG_UNDEFINED = 3;
    private static final int TAG_SHORT_BIG_INT = 7;
    private static final long DOUBLE_ADDEND = (0x7ff80000L - TAG_BIG_INT + 1) << Integer.SIZE;
    static final long UNDEFINED = (long) TAG_UNDEFINED << Integer.SIZE;

    // JSObject
    private static final int OBJECT_KIND = 4;
    private static final int IS_FAST_ARRAY = 0x800;
    private static final int CLASS_OBJECT = 1;
    private static final int CLASS_ARRAY = 2;
    private static final int CLASS_DATE = 10;
    private static final int OBJECT_SHAPE = 16;
    private static final int OBJECT_VALUES = 20;
    private static final int OBJECT_DATA = 32;
    private static final int ARRAY_ELEMENTS = 36;
    private static final int ARRAY_COUNT = 40;

    // JSShape, which has 4 bytes of flags and an atom for each property
    private static final int SHAPE_COUNT = 32;
    private static final int SHAPE_PROTOTYPE = 44;
    private static final int SHAPE_PROPERTIES = 48;
    private static final int IS_ENUMERABLE = 4 << 26;
    private static final int IS_ACCESSOR = 0x30 << 26;

    // JSString, JSBigInt, JSContext and JSRuntime
    private static final int STRING_LENGTH = 4;
    private static final int STRING_KIND = 8;
    private static final int IS_SLICE_OR_SYMBOL = 0xb << 28;
    private static final int STRING_CHARACTERS = 20;
    private static final int BIG_INT_LENGTH = 4;
    private static final int BIG_INT_LIMBS = 8;
    private static final int CONTEXT_RUNTIME = 16;
    private static final int RUNTIME_ATOMS = 60;

    /** Larger and deeper values are left to the engine, whose memory and stack are counted. */
    private static final int MAX_CHARACTERS = 64 * 1024;

    private static final int MAX_DEPTH = 32;

    private final PagedMemory memory;
    private final int mailbox;
    private final Map<Integer, Integer> numbers = new HashMap<>();
    private final StringBuilder text = new StringBuilder();
    private int numbered;

    /** For one run. */
    EngineHeap(PagedMemory memory, int mailbox) {
        this.memory = memory;
        this.mailbox = mailbox;
    }

    static int findMailbox(PagedMemory memory) {
        int address = PagedMemory.STACK_TOP;
        while (memory.readLong(address) != FIRST_MARK || memory.readLong(address + Long.BYTES) != SECOND_MARK) {
            address += Long.BYTES;
        }
        return address;
    }

    private long slot(int position) {
        return memory.readLong(mailbox + position * Long.BYTES);
    }

    /** The function that starts a run. */
    long entry() {
        return slot(ENTRY);
    }

    int context() {
        return memory.readInt((int) slot(BUILT_IN) + OBJECT_DATA);
    }

    int signal() {
        return (int) slot(SIGNAL);
    }

    void signal(int signal) {
        memory.writeLong(mailbox + SIGNAL * Long.BYTES, signal);
    }

    /** The answer of which the engine has parsed copies. */
    @Nullable
    String usualAnswer() {
        return string((int) slot(USUAL));
    }

    /** Puts a call's arguments in the place of the strings that wait for them. False if one does not fit there. */
    boolean putScalars(List<BsonValue> values) {
        int array = (int) slot(SCALARS);
        if (values.size() > denseLength(array)) {
            return false;
        }
        for (int i = 0; i < values.size(); i++) {
            BsonValue value = values.get(i);
            int place = memory.readInt(array + ARRAY_ELEMENTS) + i * Long.BYTES;
            if (value instanceof BsonInt32 number) {
                put(place, TAG_INT, number.getValue());
            } else if (value instanceof BsonBoolean flag) {
                put(place, TAG_BOOL, flag.getValue() ? 1 : 0);
            } else if (value.isNull()) {
                put(place, TAG_NULL, 0);
            } else if (!(value instanceof BsonString string && overwrite(memory.readInt(place), string.getValue()))) {
                return false;
            }
        }
        memory.writeI32(array + ARRAY_COUNT, values.size());
        put(memory.readInt(array + OBJECT_VALUES), TAG_INT, values.size());
        return true;
    }

    private void put(int address, int tag, int value) {
        memory.writeLong(address, (long) tag << Integer.SIZE | Integer.toUnsignedLong(value));
    }

    private boolean overwrite(int string, String characters) {
        if (characters.length() > memory.readInt(string + STRING_LENGTH)
                || !characters.chars().allMatch(c -> c <= 0xff)) {
            return false;
        }
        memory.writeI32(string + STRING_LENGTH, characters.length());
        memory.write(string + STRING_CHARACTERS, (characters + '\0').getBytes(StandardCharsets.ISO_8859_1));
        return true;
    }

    /** What {@code send} would make of the value in the mailbox. Null if that takes the engine, as a getter does. */
    @Nullable
    String outgoing() {
        text.setLength(0);
        return numberReceived() && value(slot(OUTGOING), 0) ? text.toString() : null;
    }

    private boolean numberReceived() {
        int received = (int) slot(RECEIVED);
        int count = denseLength(received);
        for (; numbered < count; numbered++) {
            long value = element(received, numbered);
            if (tagOf(value) == TAG_OBJECT) {
                numbers.put((int) value, numbered);
            }
        }
        return count >= 0;
    }

    private static int tagOf(long value) {
        return (int) (value >> Integer.SIZE);
    }

    private static boolean isNumber(long value) {
        int tag = tagOf(value);
        return tag == TAG_INT || tag < TAG_BIG_INT || tag > TAG_SHORT_BIG_INT;
    }

    private static double numberOf(long value) {
        return tagOf(value) == TAG_INT ? (int) value : Double.longBitsToDouble(value + DOUBLE_ADDEND);
    }

    private boolean value(long value, int depth) {
        if (text.length() > MAX_CHARACTERS || depth > MAX_DEPTH) {
            return false;
        }
        int low = (int) value;
        switch (tagOf(value)) {
            case TAG_INT -> text.append('n').append(low).append(';');
            case TAG_BOOL -> text.append(low == 0 ? 'f' : 't');
            case TAG_NULL -> text.append('z');
            case TAG_UNDEFINED -> text.append('u');
            case TAG_SHORT_BIG_INT, TAG_BIG_INT -> {
                return bigInt(value);
            }
            case TAG_STRING -> {
                return append(string(low));
            }
            case TAG_OBJECT -> {
                return object(low, depth);
            }
            default -> {
                text.append('n').append(numberOf(value)).append(';');
                return isNumber(value);
            }
        }
        return true;
    }

    private boolean bigInt(long value) {
        int low = (int) value;
        boolean small = tagOf(value) == TAG_SHORT_BIG_INT;
        if (!small && (tagOf(value) != TAG_BIG_INT || memory.readInt(low + BIG_INT_LENGTH) != 2)) {
            return false;
        }
        text.append('l')
                .append(small ? low : memory.readLong(low + BIG_INT_LIMBS))
                .append(';');
        return true;
    }

    private boolean append(@Nullable String string) {
        if (string != null) {
            text.append('s').append(string.length()).append(';').append(string);
        }
        return string != null;
    }

    private @Nullable String string(int address) {
        int header = memory.readInt(address + STRING_LENGTH);
        int length = header & Integer.MAX_VALUE;
        if (length > MAX_CHARACTERS || (memory.readInt(address + STRING_KIND) & IS_SLICE_OR_SYMBOL) != 0) {
            return null;
        }
        if (header >= 0) {
            return new String(memory.readBytes(address + STRING_CHARACTERS, length), StandardCharsets.ISO_8859_1);
        }
        String wide = new String(memory.readBytes(address + STRING_CHARACTERS, 2 * length), StandardCharsets.UTF_16LE);
        // The decoder takes the next character along with half of a surrogate pair.
        return wide.indexOf(0xfffd) < 0 ? wide : null;
    }

    private boolean object(int address, int depth) {
        int shape = memory.readInt(address + OBJECT_SHAPE);
        int prototype = memory.readInt(shape + SHAPE_PROTOTYPE);
        int kind = memory.readInt(address + OBJECT_KIND) >>> Short.SIZE;
        if (kind == CLASS_ARRAY) {
            return array(address, depth);
        }
        if (kind == CLASS_DATE) {
            text.append('d')
                    .append((long) numberOf(memory.readLong(address + OBJECT_DATA)))
                    .append(';');
            return true;
        }
        if (kind != CLASS_OBJECT) {
            return false;
        }
        if (prototype == (int) slot(OBJECT_PROTOTYPE)) {
            return document(address, shape, depth);
        }
        if (prototype == (int) slot(NUMBER_LONG_PROTOTYPE)) {
            return bigInt(onlyProperty(address, shape, "exact"));
        }
        long digits = prototype == (int) slot(OBJECT_ID_PROTOTYPE) ? onlyProperty(address, shape, "str") : UNDEFINED;
        String hex = tagOf(digits) == TAG_STRING ? string((int) digits) : null;
        text.append('o').append(hex).append(';');
        return hex != null;
    }

    private long onlyProperty(int address, int shape, String name) {
        return memory.readInt(shape + SHAPE_COUNT) == 1
                        && (memory.readInt(shape + SHAPE_PROPERTIES) & IS_ACCESSOR) == 0
                        && name.equals(name(memory.readInt(shape + SHAPE_PROPERTIES + Integer.BYTES)))
                ? property(address, 0)
                : UNDEFINED;
    }

    private long property(int address, int position) {
        return memory.readLong(memory.readInt(address + OBJECT_VALUES) + position * Long.BYTES);
    }

    /** Null for a symbol, and for a number, which JavaScript would put first. */
    private @Nullable String name(int atom) {
        int atoms = memory.readInt(memory.readInt(context() + CONTEXT_RUNTIME) + RUNTIME_ATOMS);
        String name = atom <= 0 ? null : string(memory.readInt(atoms + atom * Integer.BYTES));
        return name == null || ValueWriter.mayBeIndex(name) ? null : name;
    }

    private boolean document(int address, int shape, int depth) {
        text.append('{').append(numbers.getOrDefault(address, -1)).append(';');
        int count = memory.readInt(shape + SHAPE_COUNT);
        for (int i = 0; i < count; i++) {
            int flags = memory.readInt(shape + SHAPE_PROPERTIES + i * Long.BYTES);
            int atom = memory.readInt(shape + SHAPE_PROPERTIES + i * Long.BYTES + Integer.BYTES);
            // A deleted property has no atom.
            boolean shown = atom != 0 && (flags & IS_ENUMERABLE) != 0;
            if (shown
                    && ((flags & IS_ACCESSOR) != 0 || !append(name(atom)) || !value(property(address, i), depth + 1))) {
                return false;
            }
        }
        text.append('.');
        return true;
    }

    private boolean array(int address, int depth) {
        text.append('[').append(numbers.getOrDefault(address, -1)).append(';');
        int count = denseLength(address);
        for (int i = 0; i < count; i++) {
            if (!value(element(address, i), depth + 1)) {
                return false;
            }
        }
        text.append('.');
        return count >= 0;
    }

    /** Negative if the array has holes. Its first property is its length. */
    private int denseLength(int array) {
        int count = memory.readInt(array + ARRAY_COUNT);
        return (memory.readInt(array + OBJECT_KIND) & IS_FAST_ARRAY) != 0 && property(array, 0) == count ? count : -1;
    }

    private long element(int array, int position) {
        return memory.readLong(memory.readInt(array + ARRAY_ELEMENTS) + position * Long.BYTES);
    }
}
