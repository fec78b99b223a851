package org.ostraca.base.bson;

import io.netty.buffer.ByteBuf;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonInvalidOperationException;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** How a record's component of one Java type is written and read, and the value that is not written at all. */
record Conversion(Writer writer, Reader reader, @Nullable Object absent) {
    private static final int SLACK_BYTES = 16;
    private static final int MAX_RESERVED_BYTES = 2304 * 1024;

    interface Writer {
        /** Writes the value alone, and returns the type that it has. */
        BsonType write(Object value, ByteBuf out);
    }

    interface Reader {
        Object read(byte[] bytes, byte type, int at);
    }

    static Conversion of(Type type) {
        if (type instanceof ParameterizedType list && list.getRawType().equals(List.class)) {
            return list(of(list.getActualTypeArguments()[0]));
        }
        Class<?> kind = (Class<?>) type;
        if (kind == int.class || kind == Integer.class) {
            return new Conversion(
                    (value, out) -> {
                        out.writeIntLE((Integer) value);
                        return BsonType.INT32;
                    },
                    (bytes, found, at) -> RawElements.int32(bytes, expect(BsonType.INT32, found, at)),
                    0);
        }
        if (kind == long.class || kind == Long.class) {
            return new Conversion(
                    (value, out) -> {
                        out.writeLongLE((Long) value);
                        return BsonType.INT64;
                    },
                    (bytes, found, at) -> RawElements.int64(bytes, expect(BsonType.INT64, found, at)),
                    0L);
        }
        if (kind == boolean.class) {
            return through(
                    value -> BsonBoolean.valueOf((Boolean) value),
                    bson -> bson.asBoolean().getValue(),
                    false);
        }
        if (kind == String.class) {
            return through(
                    value -> new BsonString((String) value),
                    bson -> bson.asString().getValue(),
                    null);
        }
        if (kind == byte[].class) {
            return through(
                    value -> new BsonBinary((byte[]) value),
                    bson -> bson.asBinary().getData(),
                    null);
        }
        if (kind == UUID.class) {
            return through(
                    value -> new BsonBinary((UUID) value),
                    bson -> bson.asBinary().asUuid(),
                    null);
        }
        if (BsonValue.class.isAssignableFrom(kind)) {
            return through(BsonValue.class::cast, bson -> bson, null);
        }
        if (kind.isEnum()) {
            Map<String, Object> constants = Stream.of(kind.getEnumConstants())
                    .collect(Collectors.toMap(constant -> ((Enum<?>) constant).name(), Function.identity()));
            return through(
                    value -> new BsonString(((Enum<?>) value).name()), bson -> named(constants, bson.asString()), null);
        }
        if (!kind.isSealed() && !kind.isRecord()) {
            throw new IllegalArgumentException("A record cannot hold a " + kind.getName());
        }
        return kind.isSealed()
                ? oneOf(kind)
                : new Conversion(
                        record(false),
                        (bytes, found, at) -> RecordShape.of(kind).read(bytes, expect(BsonType.DOCUMENT, found, at)),
                        null);
    }

    private static Conversion through(
            Function<Object, BsonValue> toBson, Function<BsonValue, Object> fromBson, @Nullable Object absent) {
        return new Conversion(
                (value, out) -> {
                    BsonValue bson = toBson.apply(value);
                    BsonOutput.value(bson, out);
                    return bson.getBsonType();
                },
                (bytes, type, at) -> fromBson.apply(RawElements.value(bytes, type, at)),
                absent);
    }

    private static Writer record(boolean named) {
        return (value, out) -> {
            RecordShape.of(value.getClass()).write(value, named, out);
            return BsonType.DOCUMENT;
        };
    }

    private static Conversion list(Conversion items) {
        return new Conversion(
                (value, out) -> {
                    int start = BsonOutput.open(out);
                    int index = 0;
                    List<?> list = (List<?>) value;
                    for (Object item : list) {
                        int element = out.writerIndex();
                        BsonOutput.cString(Integer.toString(index++), out.writeByte(0));
                        out.setByte(element, items.writer.write(item, out).getValue());
                        if (index == 1) {
                            // Items tend to be alike, and growing the buffer step by step would copy them all twice.
                            long rest = (out.writerIndex() - element + SLACK_BYTES) * (list.size() - 1L);
                            out.ensureWritable((int) Math.min(rest, MAX_RESERVED_BYTES));
                        }
                    }
                    BsonOutput.close(start, out);
                    return BsonType.ARRAY;
                },
                (bytes, type, at) -> {
                    List<Object> list = new ArrayList<>();
                    int element = expect(BsonType.ARRAY, type, at) + Integer.BYTES;
                    while (bytes[element] != 0) {
                        int value = RawElements.valueStart(bytes, element);
                        list.add(items.reader.read(bytes, bytes[element], value));
                        element = value + RawElements.valueLength(bytes, bytes[element], value);
                    }
                    return Collections.unmodifiableList(list);
                },
                List.of());
    }

    private static Conversion oneOf(Class<?> family) {
        Map<String, Class<?>> byName =
                recordsOf(family).collect(Collectors.toMap(Class::getSimpleName, Function.identity()));
        BsonString first =
                new BsonString(recordsOf(family).findFirst().orElseThrow().getSimpleName());
        return new Conversion(
                record(true),
                (bytes, type, at) -> RecordShape.of(named(
                                byName,
                                new RawDocument(bytes, expect(BsonType.DOCUMENT, type, at))
                                        .getString(RecordShape.TYPE_FIELD, first)))
                        .read(bytes, at),
                null);
    }

    private static Stream<Class<?>> recordsOf(Class<?> kind) {
        return kind.isSealed()
                ? Stream.of(kind.getPermittedSubclasses()).flatMap(Conversion::recordsOf)
                : Stream.of(kind);
    }

    private static int expect(BsonType wanted, byte found, int at) {
        if (found != wanted.getValue()) {
            throw new BsonInvalidOperationException(
                    "A field of type " + BsonType.findByValue(found) + " stands where " + wanted + " belongs");
        }
        return at;
    }

    private static <T> T named(Map<String, T> known, BsonString name) {
        T found = known.get(name.getValue());
        if (found == null) {
            throw new IllegalStateException("'" + name.getValue() + "' comes from a newer version of Ostraca");
        }
        return found;
    }
}
