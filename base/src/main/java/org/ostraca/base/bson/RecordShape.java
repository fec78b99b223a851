package org.ostraca.base.bson;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/** How one record class is written and read, straight to and from bytes. */
final class RecordShape {
    /** Names the record where a sealed interface was declared. */
    static final String TYPE_FIELD = "_t";

    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    private final Constructor<?> constructor;
    private final Field[] fields;
    private final BsonString name;

    /** The name ends with its zero byte. */
    private record Field(byte[] name, Method accessor, Conversion conversion) {}

    private RecordShape(Class<?> type) {
        if (!type.isRecord()) {
            throw new IllegalArgumentException(type + " is not a record");
        }
        RecordComponent[] components = type.getRecordComponents();
        fields = Stream.of(components)
                .map(component -> new Field(
                        (Records.fieldName(component) + '\0').getBytes(UTF_8),
                        component.getAccessor(),
                        Conversion.of(component.getGenericType())))
                .toArray(Field[]::new);
        name = new BsonString(type.getSimpleName());
        try {
            constructor = type.getDeclaredConstructor(
                    Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
        // This spares each call its check of access.
        constructor.setAccessible(true);
        Stream.of(fields).forEach(field -> field.accessor.setAccessible(true));
    }

    static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    void write(Object record, boolean named, ByteBuf out) {
        int start = BsonOutput.open(out);

        try {
            for (Field field : fields) {
                Object value = field.accessor.invoke(record);
                if (value != null && !Objects.equals(field.conversion.absent(), value)) {
                    int element = out.writerIndex();
                    out.writeByte(0).writeBytes(field.name);
                    out.setByte(
                            element, field.conversion.writer().write(value, out).getValue());
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot write " + record.getClass(), e);
        }
        if (named) {
            BsonOutput.element(TYPE_FIELD, name, out);
        }
        BsonOutput.close(start, out);
    }

    Object read(byte[] bytes, int offset) {
        @Nullable Object[] arguments = new Object[fields.length];
        for (int i = 0; i < fields.length; i++) {
            arguments[i] = fields[i].conversion.absent();
        }
        int expected = 0;
        int element = offset + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            int field = find(bytes, element + 1, value, expected);
            if (field >= 0) {
                arguments[field] = fields[field].conversion.reader().read(bytes, bytes[element], value);
                expected = field + 1;
            }
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        try {
            return constructor.newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot read " + constructor.getName(), e);
        }
    }

    /** Fields come in their declared order, unless another version wrote them. */
    private int find(byte[] bytes, int from, int to, int expected) {
        for (int tried = 0; tried < fields.length; tried++) {
            int field = (expected + tried) % fields.length;
            byte[] wanted = fields[field].name;
            if (Arrays.equals(bytes, from, to, wanted, 0, wanted.length)) {
                return field;
            }
        }
        return -1;
    }
}
