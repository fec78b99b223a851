package org.ostraca.base.bson;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.ostraca.base.error.ErrorCode;

/** Encodes documents, copying the bytes of every {@link RawDocument} in them as they are. */
public final class BsonOutput {
    private static final int FIRST_BUFFER_BYTES = 512;

    private static final int ELEMENT_BYTES = 8;

    private BsonOutput() {}

    public static byte[] encode(BsonDocument document) {
        return collect(out -> write(document, out)).toBytes();
    }

    /** The same, announcing each size that its buffer is about to grow to. The listener may throw. */
    public static byte[] encode(BsonDocument document, IntConsumer growing) {
        ByteBuf out = new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, FIRST_BUFFER_BYTES, Integer.MAX_VALUE) {
            @Override
            public ByteBuf capacity(int bytes) {
                growing.accept(bytes);
                return super.capacity(bytes);
            }
        };
        write(document, out);
        return Arrays.copyOf(out.array(), out.writerIndex());
    }

    /**
     * A copy in which the fields that the test names give way to these, or go. New fields come last, and the others stay
     * as they are, undecoded.
     */
    public static RawDocument splice(RawDocument original, Predicate<String> replaced, BsonDocument fields) {
        Map<String, BsonValue> left = new LinkedHashMap<>(fields);
        byte[] bytes = original.array();
        ByteBuf out =
                new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, original.byteLength(), Integer.MAX_VALUE);
        int start = open(out);
        for (int element = original.offset() + Integer.BYTES; bytes[element] != 0; ) {
            int value = RawElements.valueStart(bytes, element);
            int end = value + RawElements.valueLength(bytes, bytes[element], value);
            String name = RawElements.name(bytes, element, value);
            BsonValue replacement = left.remove(name);
            if (replacement != null) {
                element(name, replacement, out);
            } else if (!replaced.test(name)) {
                out.writeBytes(bytes, element, end - element);
            }
            element = end;
        }
        left.forEach((name, value) -> element(name, value, out));
        close(start, out);
        return new RawDocument(new RawDocument(out.array(), 0).toBytes(), 0);
    }

    /** The document that the writer makes, in an array that may have room to spare. */
    static RawDocument collect(Consumer<ByteBuf> writer) {
        // It is garbage like any array, so it needs no release.
        ByteBuf out = new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, FIRST_BUFFER_BYTES, Integer.MAX_VALUE);
        writer.accept(out);
        return new RawDocument(out.array(), 0);
    }

    public static void write(BsonDocument document, ByteBuf out) {
        if (document instanceof RawDocument raw) {
            out.writeBytes(raw.array(), raw.offset(), raw.byteLength());
            return;
        }
        int start = open(out);
        for (Map.Entry<String, BsonValue> field : document.entrySet()) {
            element(field.getKey(), field.getValue(), out);
        }
        close(start, out);
    }

    static int open(ByteBuf out) {
        int start = out.writerIndex();
        out.writeIntLE(0);
        return start;
    }

    static void close(int start, ByteBuf out) {
        out.writeByte(0);
        out.setIntLE(start, out.writerIndex() - start);
    }

    static void element(String name, BsonValue value, ByteBuf out) {
        out.writeByte(value.getBsonType().getValue());
        cString(name, out);
        value(value, out);
    }

    static void value(BsonValue value, ByteBuf out) {
        switch (value.getBsonType()) {
            case DOUBLE -> out.writeDoubleLE(value.asDouble().getValue());
            case STRING -> string(value.asString().getValue(), out);
            case DOCUMENT -> write(value.asDocument(), out);
            case ARRAY -> array(value.asArray(), out);
            case BINARY -> {
                BsonBinary binary = value.asBinary();
                out.writeIntLE(binary.getData().length)
                        .writeByte(binary.getType())
                        .writeBytes(binary.getData());
            }
            case OBJECT_ID -> out.writeBytes(value.asObjectId().getValue().toByteArray());
            case BOOLEAN -> out.writeBoolean(value.asBoolean().getValue());
            case DATE_TIME -> out.writeLongLE(value.asDateTime().getValue());
            case REGULAR_EXPRESSION -> {
                cString(value.asRegularExpression().getPattern(), out);
                cString(value.asRegularExpression().getOptions(), out);
            }
            case DB_POINTER -> {
                string(value.asDBPointer().getNamespace(), out);
                out.writeBytes(value.asDBPointer().getId().toByteArray());
            }
            case JAVASCRIPT -> string(value.asJavaScript().getCode(), out);
            case SYMBOL -> string(value.asSymbol().getSymbol(), out);
            case JAVASCRIPT_WITH_SCOPE -> {
                int start = open(out);
                string(value.asJavaScriptWithScope().getCode(), out);
                write(value.asJavaScriptWithScope().getScope(), out);
                out.setIntLE(start, out.writerIndex() - start);
            }
            case INT32 -> out.writeIntLE(value.asInt32().getValue());
            case TIMESTAMP -> out.writeLongLE(value.asTimestamp().getValue());
            case INT64 -> out.writeLongLE(value.asInt64().getValue());
            case DECIMAL128 -> {
                Decimal128 decimal = value.asDecimal128().getValue();
                out.writeLongLE(decimal.getLow()).writeLongLE(decimal.getHigh());
            }
            case NULL, UNDEFINED, MIN_KEY, MAX_KEY, END_OF_DOCUMENT -> {}
        }
    }

    private static void array(BsonArray array, ByteBuf out) {
        // A batch of results would otherwise be copied each time that the buffer grows.
        long known = 0;
        for (BsonValue element : array) {
            known += element instanceof RawDocument raw ? raw.byteLength() + ELEMENT_BYTES : 0;
        }
        out.ensureWritable((int) Math.min(known, BsonLimits.MAX_DOCUMENT_BYTES));
        int start = open(out);
        for (int i = 0; i < array.size(); i++) {
            element(Integer.toString(i), array.get(i), out);
        }
        close(start, out);
    }

    private static void string(String text, ByteBuf out) {
        int start = open(out);
        int length = ByteBufUtil.writeUtf8(out, text);
        out.writeByte(0).setIntLE(start, length + 1);
    }

    static void cString(String text, ByteBuf out) {
        if (text.indexOf(0) >= 0) {
            throw ErrorCode.BAD_VALUE.error("A field name or regular expression cannot contain a null byte");
        }
        ByteBufUtil.writeUtf8(out, text);
        out.writeByte(0);
    }
}
