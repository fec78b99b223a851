package org.ostraca.query.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Numbers;

/** The number that MongoDB's hashed indexes store for a value: the start of an MD5 digest of its canonical form. */
final class HashedIndexKey {
    /** The element's type byte and the empty name before its value, after the length of the document. */
    private static final int VALUE_OFFSET = Integer.BYTES + 2;

    private HashedIndexKey() {}

    static long of(BsonValue value) {
        try {
            MessageDigest digest = MessageDigest.getInstance("MD5");
            digest.update(new byte[Integer.BYTES]);
            update(digest, null, value);
            return ByteBuffer.wrap(digest.digest())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong();
        } catch (NoSuchAlgorithmException missing) {
            throw new IllegalStateException("Every Java platform has MD5", missing);
        }
    }

    private static void update(MessageDigest digest, @Nullable String name, BsonValue value) {
        digest.update(littleEndian(canonicalType(value.getBsonType())), 0, Integer.BYTES);
        if (name != null) {
            digest.update((name + '\0').getBytes(UTF_8));
        }
        if (value instanceof BsonNumber) {
            digest.update(littleEndian(Numbers.truncate(value)));
        } else if (value instanceof BsonDocument document) {
            document.forEach((field, child) -> update(digest, field, child));
            digest.update(new byte[Integer.BYTES]);
        } else if (value instanceof BsonArray array) {
            for (int i = 0; i < array.size(); i++) {
                update(digest, Integer.toString(i), array.get(i));
            }
            digest.update(new byte[Integer.BYTES]);
        } else {
            byte[] encoded = RawDocument.of(new BsonDocument("", value)).toBytes();
            digest.update(encoded, VALUE_OFFSET, encoded.length - VALUE_OFFSET - 1);
        }
    }

    private static byte[] littleEndian(long number) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(number)
                .array();
    }

    private static int canonicalType(BsonType type) {
        return switch (type) {
            case MIN_KEY -> -1;
            case UNDEFINED, END_OF_DOCUMENT -> 0;
            case NULL -> 5;
            case INT32, INT64, DOUBLE, DECIMAL128 -> 10;
            case STRING, SYMBOL -> 15;
            case DOCUMENT -> 20;
            case ARRAY -> 25;
            case BINARY -> 30;
            case OBJECT_ID -> 35;
            case BOOLEAN -> 40;
            case DATE_TIME -> 45;
            case TIMESTAMP -> 47;
            case REGULAR_EXPRESSION -> 50;
            case DB_POINTER -> 55;
            case JAVASCRIPT -> 60;
            case JAVASCRIPT_WITH_SCOPE -> 65;
            case MAX_KEY -> 127;
        };
    }
}
