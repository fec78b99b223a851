package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import java.util.UUID;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.query.update.Update;

/**
 * What the change log says of a write besides its two versions: 'r' for a replacement, 'o' and the delta of an update by
 * operators, or else 'u'; then a client transaction's id if any.
 */
public record ChangeNote(
        boolean replacement,
        @Nullable RawDocument delta,
        @Nullable TransactionId transaction) {
    /** Of a write of which the two versions say all. */
    public static final ChangeNote PLAIN = new ChangeNote(false, null, null);

    private static final int TRANSACTION_BYTES = 3 * Long.BYTES;

    public static ChangeNote of(Update.Outcome update) {
        BsonDocument delta = update.delta();
        return new ChangeNote(update.replaced(), delta == null ? null : RawDocument.of(delta), null);
    }

    public int deltaBytes() {
        return delta == null ? 0 : delta.byteLength();
    }

    public byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(1 + deltaBytes() + (transaction == null ? 0 : TRANSACTION_BYTES));
        bytes.put((byte) (replacement ? 'r' : delta == null ? 'u' : 'o'));
        if (delta != null) {
            bytes.put(delta.array(), delta.offset(), delta.byteLength());
        }
        if (transaction != null) {
            bytes.putLong(transaction.session().getMostSignificantBits())
                    .putLong(transaction.session().getLeastSignificantBits())
                    .putLong(transaction.txnNumber());
        }
        return bytes.array();
    }

    public static ChangeNote fromBytes(byte[] bytes) {
        RawDocument delta = bytes[0] == 'o' ? new RawDocument(bytes, 1) : null;
        ByteBuffer rest = ByteBuffer.wrap(bytes).position(1 + (delta == null ? 0 : delta.byteLength()));
        return new ChangeNote(
                bytes[0] == 'r',
                delta,
                rest.hasRemaining()
                        ? new TransactionId(new UUID(rest.getLong(), rest.getLong()), rest.getLong())
                        : null);
    }
}
