package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.ostraca.cluster.placement.Token;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/**
 * A shard's keys. Numbers are big-endian, and a locator is a token followed by the encoded {@code _id}, or in a
 * capped collection by the time of insertion, or in a time series by a {@linkplain MeasurementKeys position}.
 *
 * <pre>
 * 'a' job number                          when that job made that announcement
 * 'b' collection                    the page of its index build that was begun last: when, and its last document
 * 'c' collection                    its definition, phase and ranges
 * 'd' collection 0 locator                a document (versioned); 2 in place of 0 if the shard key is ranged
 * 'd' collection index key locator        an index entry (versioned); its value is the locator's length and type bits
 * 'd' collection -index token key         a guard (versioned), whose value is a locator; -index has the top bit set
 * 'e' collection                          what the change log still has of it, after it went
 * 'g' collection                          when it went; no late message may bring it back
 * 'm' collection                          the epoch of a global index's latest changes
 * 'n' collection time                     its name and shard key from then on, for the change log
 * 'o'                                     the buckets that this shard owns
 * 'p' session txnNumber                   a prepared transaction
 * 'r' session [number]                    retry records
 * 't' collection                          its counts
 * 'u' seconds                             the time at which the shard had run for so long
 * 'w'                                     the time of its latest commit of a transaction across shards
 * 'x' session txnNumber                   a commit that other shards, or the catalog, may not have heard of
 * </pre>
 */
public final class Keys {
    /** Stands in the place of an index id for the documents themselves. */
    public static final long DOCUMENTS = 0;

    /** The same for a ranged shard key, whose tokens have no fixed length. */
    public static final long RANGED_DOCUMENTS = 2;

    /** The length of {@link #prefix}. */
    public static final int PREFIX_BYTES = 1 + 2 * Long.BYTES;

    public static final byte DEFINITION = 'c';
    public static final byte OWNERSHIP = 'o';
    public static final byte RETRIES = 'r';
    public static final byte TALLY = 't';

    public static final byte ANNOUNCED = 'a';
    public static final byte NAMING = 'n';
    public static final byte REMNANT = 'e';
    public static final byte PREPARED = 'p';
    public static final byte DECISION = 'x';
    public static final byte UPTIME = 'u';
    public static final byte CROSS_SHARD_COMMIT = 'w';
    /** The time up to which the shard had everything when it was last recovered. */
    public static final byte KEPT_UP_TO = 'k';

    private static final byte BACKFILLED = 'b';
    private static final byte DATA = 'd';
    private static final byte GONE = 'g';
    private static final byte MIRRORED = 'm';

    private Keys() {}

    public static byte[] definition(long collection) {
        return of(DEFINITION, collection);
    }

    public static byte[] tally(long collection) {
        return of(TALLY, collection);
    }

    public static byte[] backfilled(long collection) {
        return of(BACKFILLED, collection);
    }

    public static byte[] mirrored(long collection) {
        return of(MIRRORED, collection);
    }

    public static byte[] uptime(long seconds) {
        return of(UPTIME, seconds);
    }

    public static byte[] remnant(long collection) {
        return of(REMNANT, collection);
    }

    public static byte[] gone(long collection) {
        return of(GONE, collection);
    }

    /** Starts every document and index entry of the collection. */
    public static byte[] data(long collection) {
        return of(DATA, collection);
    }

    /** Starts every entry of one index, or every document. */
    public static byte[] prefix(long collection, long index) {
        return ByteBuffer.allocate(PREFIX_BYTES)
                .put(DATA)
                .putLong(collection)
                .putLong(index)
                .array();
    }

    /** Starts every guard of one index. */
    public static byte[] guards(long collection, long index) {
        return prefix(collection, index | Long.MIN_VALUE);
    }

    public static byte[] guard(long collection, long index, byte[] key) {
        return concat(guards(collection, index), Token.of(key).followedBy(key));
    }

    /** Whether a key that starts with {@link #data} is a document's. */
    public static boolean isDocument(byte[] key) {
        return indexOf(key) == DOCUMENTS || indexOf(key) == RANGED_DOCUMENTS;
    }

    /** Of a key that starts with a {@link #prefix}. */
    public static long indexOf(byte[] key) {
        return ByteBuffer.wrap(key).getLong(1 + Long.BYTES);
    }

    /** The token of a document or a guard. */
    public static Token tokenOf(byte[] key) {
        return Token.read(key, PREFIX_BYTES, indexOf(key) == RANGED_DOCUMENTS);
    }

    /** Whether any key is that of a document or a guard of the collection. */
    public static boolean hasToken(byte[] key, long collection) {
        return key[0] == DATA && collectionOf(key) == collection && (isDocument(key) || key[1 + Long.BYTES] < 0);
    }

    public static byte[] naming(long collection, long time) {
        return concat(of(NAMING, collection), int64(time));
    }

    public static byte[] numbered(byte kind, UUID id, long number) {
        return ByteBuffer.allocate(1 + 3 * Long.BYTES)
                .put(kind)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .putLong(number)
                .array();
    }

    public static byte[] int64(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }

    /** True of the documents of a logical shard, and of all index entries whose locators could be theirs. */
    public static boolean mayBelongTo(byte[] key, byte[] token) {
        if (key[0] != DATA || indexOf(key) < 0) {
            return false;
        }
        int last = Math.min(key.length - token.length, isDocument(key) ? PREFIX_BYTES : key.length);
        for (int at = PREFIX_BYTES; at <= last; at++) {
            if (key[at] == token[0] && Arrays.equals(key, at, at + token.length, token, 0, token.length)) {
                return true;
            }
        }
        return false;
    }

    public static long collectionOf(byte[] key) {
        return ByteBuffer.wrap(key).getLong(1);
    }

    public static byte[] retries(UUID session) {
        return concat(new byte[] {RETRIES}, new BsonBinary(session).getData());
    }

    public static byte[] earlierRetries(UUID session, int number) {
        return concat(retries(session), int32(number));
    }

    public static UUID sessionOf(byte[] retriesKey) {
        ByteBuffer key = ByteBuffer.wrap(retriesKey);
        return new UUID(key.getLong(1), key.getLong(1 + Long.BYTES));
    }

    public static byte[] int32(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }

    public static byte[] concat(byte[] head, byte[] tail) {
        byte[] joined = Arrays.copyOf(head, head.length + tail.length);
        System.arraycopy(tail, 0, joined, head.length, tail.length);
        return joined;
    }

    /** The lowest key above this one. */
    public static byte[] justAfter(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }

    /** The lowest key above all that start with the prefix. */
    public static byte[] afterPrefix(byte[] prefix) {
        int last = prefix.length - 1;
        while (prefix[last] == (byte) 0xFF) {
            last--;
        }
        byte[] end = Arrays.copyOf(prefix, last + 1);
        end[last]++;
        return end;
    }

    private static byte[] of(byte kind, long collection) {
        return ByteBuffer.allocate(1 + Long.BYTES).put(kind).putLong(collection).array();
    }

    /** What lies between the keys of these collections, and so belongs to dropped ones. */
    public static List<KeyRange> outside(Stream<Long> collections) {
        List<KeyRange> dropped = new ArrayList<>();
        byte[] from = data(0);
        for (long id : collections.sorted(Long::compareUnsigned).toList()) {
            dropped.add(new KeyRange(Space.CURRENT, from, data(id)));
            from = afterPrefix(data(id));
        }
        dropped.add(new KeyRange(Space.CURRENT, from, afterPrefix(data(-1))));
        return dropped;
    }
}
