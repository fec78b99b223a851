package org.ostraca.query.filter;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Operands;

/** The schema keywords of client-side field encryption. The server holds no keys, and only sees that a value is ciphertext. */
public final class EncryptKeywords {
    private static final byte ENCRYPTED = 6;

    /** In ciphertext, the plain value's type follows the algorithm's byte and the key's UUID. */
    private static final int TYPE_AT = 17;

    private static final Coded BAD_KEY = () -> 51085;
    private static final List<BsonString> ALGORITHMS = Stream.of("Deterministic", "Random")
            .map(kind -> new BsonString("AEAD_AES_256_CBC_HMAC_SHA_512-" + kind))
            .toList();

    private EncryptKeywords() {}

    public static boolean areIn(BsonDocument validator) {
        return validator.get("$jsonSchema") instanceof BsonDocument schema && demandsEncryption(schema);
    }

    private static boolean demandsEncryption(BsonDocument schema) {
        return schema.containsKey("encrypt")
                || Stream.of("properties", "patternProperties")
                        .anyMatch(keyword -> schema.get(keyword) instanceof BsonDocument named
                                && named.values().stream()
                                        .anyMatch(part ->
                                                part instanceof BsonDocument inner && demandsEncryption(inner)));
    }

    static Predicate<BsonValue> encrypt(BsonDocument schema, BsonDocument options) {
        if (Stream.of("type", "bsonType", "encryptMetadata").anyMatch(schema::containsKey)) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "A schema with encrypt has no type, bsonType or encryptMetadata beside it");
        }
        check(options, List.of("keyId", "algorithm", "bsonType"));
        BsonValue named = options.get("bsonType");
        Predicate<BsonValue> encrypted = value -> value instanceof BsonBinary binary && binary.getType() == ENCRYPTED;
        if (named == null) {
            return encrypted;
        }
        Set<BsonType> types = EnumSet.noneOf(BsonType.class);
        for (BsonValue type : named instanceof BsonArray several ? several : List.of(named)) {
            types.addAll(TypeSets.named(Operands.string(type, ErrorCode.TYPE_MISMATCH, "The bsonType of encrypt")));
        }
        return encrypted.and(value -> {
            byte[] data = value.asBinary().getData();
            return data.length > TYPE_AT
                    && (data[0] == 1 || data[0] == 2)
                    && types.stream().anyMatch(type -> (byte) type.getValue() == data[TYPE_AT]);
        });
    }

    static void checkMetadata(BsonDocument options) {
        if (options.isEmpty()) {
            throw ErrorCode.FAILED_TO_PARSE.error("encryptMetadata needs a keyId or an algorithm");
        }
        check(options, List.of("keyId", "algorithm"));
    }

    private static void check(BsonDocument options, List<String> known) {
        for (String name : options.keySet()) {
            if (!known.contains(name)) {
                throw ErrorCode.IDL_UNKNOWN_FIELD.error(
                        "'" + name + "' is not among the options of encryption, " + known);
            }
        }
        if (!ALGORITHMS.contains(options.get("algorithm", ALGORITHMS.get(0)))) {
            throw ErrorCode.BAD_VALUE.error("There is no algorithm " + Values.show(options.get("algorithm")));
        }
        BsonValue key = options.get("keyId");
        if (key != null
                && !key.isString()
                && !(key instanceof BsonArray ids && ids.stream().allMatch(BsonValue::isBinary))) {
            throw BAD_KEY.error("keyId is a JSON pointer, or an array of UUIDs");
        }
    }
}
