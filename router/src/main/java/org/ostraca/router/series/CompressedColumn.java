package org.ostraca.router.series;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonValidator;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;

/**
 * Reads one field of a compressed bucket: a binary of subtype 7. Each control byte starts a literal, which is an element
 * without a name; or up to 16 {@link Simple8b} words; or a model document, whose scalars then take turns with control
 * bytes of their own. A zero byte ends those turns, and the column.
 */
final class CompressedColumn {
    static final byte SUBTYPE = 7;

    /** The first of the three bytes that start a model. Under this one, an array in it counts as one scalar. */
    private static final byte FLAT_DOCUMENTS = (byte) 0xF0;

    /** The last of them, under which the model stands for an array. */
    private static final byte ARRAYS = (byte) 0xF2;

    private final ByteBuffer in;
    private final DeltaStream plain = new DeltaStream();

    /** Given while its scalars take turns. */
    private @Nullable Shape model;

    private @Nullable DeltaStream firstInTurn;

    /** A scalar of the model, which has a stream, or else a document or an array of such. */
    private record Shape(@Nullable DeltaStream stream, boolean isArray, Map<String, Shape> fields) {}

    CompressedColumn(byte[] bytes) {
        in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    boolean hasNext() {
        if (model != null && !requireNonNull(firstInTurn).hasNext() && peek() == 0) {
            in.get();
            model = null;
            plain.startFrom(null);
        }
        return model != null || plain.hasNext() || peek() != 0;
    }

    /** Null if the measurement lacks the field. It must have a next one. */
    @Nullable
    BsonValue next() {
        if (model == null && !plain.hasNext() && peek() >= FLAT_DOCUMENTS && peek() <= ARRAYS) {
            byte control = in.get();
            firstInTurn = null;
            RawDocument reference = wellFormed(take(in.remaining() < Integer.BYTES ? -1 : in.getInt(in.position()))
                    .array());
            model = shapeOf(reference, control == ARRAYS, control != FLAT_DOCUMENTS);
            if (firstInTurn == null) {
                throw Buckets.damaged("a model has no scalar");
            }
        }
        return model == null ? read(plain) : read(model);
    }

    private Shape shapeOf(BsonDocument fields, boolean isArray, boolean entersArrays) {
        Map<String, Shape> shapes = new LinkedHashMap<>();
        fields.forEach((name, value) -> {
            if (value instanceof BsonDocument document) {
                shapes.put(name, shapeOf(document, false, entersArrays));
            } else if (entersArrays && value instanceof BsonArray array) {
                BsonDocument elements = new BsonDocument();
                array.forEach(element -> elements.put(Integer.toString(elements.size()), element));
                shapes.put(name, shapeOf(elements, true, true));
            } else {
                DeltaStream stream = new DeltaStream();
                stream.startFrom(value);
                firstInTurn = firstInTurn == null ? stream : firstInTurn;
                shapes.put(name, new Shape(stream, false, Map.of()));
            }
        });
        return new Shape(null, isArray, shapes);
    }

    private @Nullable BsonValue read(Shape shape) {
        if (shape.stream != null) {
            return read(shape.stream);
        }
        Doc present = Doc.doc();
        shape.fields.forEach((name, field) -> present.add(name, read(field)));
        BsonDocument fields = present.build();
        // What is empty in the model is so in every value.
        return fields.isEmpty() && !shape.fields.isEmpty()
                ? null
                : shape.isArray ? new BsonArray(List.copyOf(fields.values())) : fields;
    }

    private @Nullable BsonValue read(DeltaStream stream) {
        if (!stream.hasNext()) {
            byte control = peek();
            if (!DeltaStream.startsDifferences(control)) {
                BsonValue literal = literal();
                stream.startFrom(literal);
                return literal;
            }
            in.get();
            stream.feed(control, take(((control & 0xF) + 1) * Long.BYTES));
        }
        return stream.next();
    }

    private BsonValue literal() {
        if (BsonType.findByValue(peek()) == null) {
            throw Buckets.damaged("a literal is of no type");
        }
        int length;
        try {
            length = RawDocument.elementLength(in.array(), in.position());
        } catch (IndexOutOfBoundsException e) {
            throw Buckets.damaged("a literal is cut off");
        }
        ByteBuffer element = take(length);
        int size = Integer.BYTES + length + 1;
        BsonValue value = wellFormed(ByteBuffer.allocate(size)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(size)
                        .put(element)
                        .array())
                .get("");
        if (value == null) {
            throw Buckets.damaged("a literal has a name");
        }
        return value;
    }

    private static RawDocument wellFormed(byte[] bytes) {
        return BsonValidator.validate(bytes, 0, bytes.length);
    }

    private byte peek() {
        if (!in.hasRemaining()) {
            throw Buckets.damaged("a column has no end");
        }
        return in.get(in.position());
    }

    private ByteBuffer take(int length) {
        if (length <= 0 || length > in.remaining()) {
            throw Buckets.damaged("a column is cut off");
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
