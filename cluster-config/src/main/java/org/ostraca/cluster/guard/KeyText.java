package org.ostraca.cluster.guard;

import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonValue;
import org.ostraca.base.value.Values;

/** A key as MongoDB writes it in the message of a duplicate, where libraries look for it. */
final class KeyText {
    private KeyText() {}

    static String of(BsonValue value) {
        return switch (value.getBsonType()) {
            case DOCUMENT ->
                list(
                        "{",
                        value.asDocument().entrySet().stream()
                                .map(field -> field.getKey() + ": " + of(field.getValue())),
                        "}");
            case ARRAY -> list("[", value.asArray().stream().map(KeyText::of), "]");
            case STRING -> '"' + value.asString().getValue() + '"';
            case INT32, INT64 -> Long.toString(value.asNumber().longValue());
            case DECIMAL128 -> value.asDecimal128().getValue().toString();
            case OBJECT_ID -> "ObjectId('" + value.asObjectId().getValue().toHexString() + "')";
            case DATE_TIME -> "new Date(" + value.asDateTime().getValue() + ")";
            case TIMESTAMP ->
                "Timestamp(" + Integer.toUnsignedString(value.asTimestamp().getTime()) + ", "
                        + Integer.toUnsignedString(value.asTimestamp().getInc()) + ")";
            case BINARY -> binary(value.asBinary());
            default -> Values.show(value);
        };
    }

    private static String list(String open, Stream<String> parts, String close) {
        String inner = parts.collect(Collectors.joining(", "));
        return inner.isEmpty() ? open + close : open + " " + inner + " " + close;
    }

    private static String binary(BsonBinary binary) {
        return binary.getType() == BsonBinarySubType.UUID_STANDARD.getValue()
                        && binary.getData().length == 2 * Long.BYTES
                ? "UUID(\"" + binary.asUuid() + "\")"
                : "BinData(" + Byte.toUnsignedInt(binary.getType()) + ", "
                        + HexFormat.of().withUpperCase().formatHex(binary.getData()) + ")";
    }
}
