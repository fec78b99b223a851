package org.ostraca.tools.client;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** The first 128 bits of a document's SHA-256. */
public record Digest(long high, long low) {
    public static Digest of(BsonDocument document) {
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            sha.update((document instanceof RawBsonDocument raw
                            ? raw
                            : new RawBsonDocument(document, new BsonDocumentCodec()))
                    .getByteBuffer()
                    .asNIO());
            return fromBytes(sha.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public static Digest fromBytes(byte[] bytes) {
        ByteBuffer both = ByteBuffer.wrap(bytes);
        return new Digest(both.getLong(), both.getLong());
    }

    public byte[] toBytes() {
        return ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array();
    }
}
