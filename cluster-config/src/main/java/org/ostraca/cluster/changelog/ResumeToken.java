package org.ostraca.cluster.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Timestamps;

/**
 * A position in the merged order. Its text is hexadecimal and sorts as positions do: the byte 0x82, the time, the
 * order, the shard's name, a zero and the kind.
 *
 * @param fragment from 1, of an event that was split. It is written in the place of the kind, as a number above theirs
 */
public record ResumeToken(long time, long order, String shard, Kind kind, int fragment)
        implements Comparable<ResumeToken> {
    /** MongoDB's mark of a timestamp, which connectors check before they read the time. */
    private static final byte FORMAT = (byte) 0x82;

    /** Starts the tokens that applications have stored from data format 1. The rest of them is the same. */
    private static final byte FIRST_FORMAT = 1;

    private static final int BEFORE_FRAGMENTS = 0x10;
    private static final int MAX_FRAGMENTS = 0x40;
    private static final int FIXED_BYTES = 3 + 2 * Long.BYTES;
    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final Comparator<ResumeToken> ORDER = Comparator.comparing(ResumeToken::time, Timestamps.ORDER)
            .thenComparingLong(ResumeToken::order)
            .thenComparing(ResumeToken::shard);

    /** Written by ordinal. */
    public enum Kind {
        PLAIN,
        /** At a drop or a rename, which an invalidation may still have to follow. */
        ANNOUNCEMENT,
        INVALIDATION
    }

    public ResumeToken(long time, long order, String shard, Kind kind) {
        this(time, order, shard, kind, 0);
    }

    /** Below every event of this time, and above all earlier ones. */
    public static ResumeToken before(long time) {
        return new ResumeToken(Timestamps.justBefore(time), Long.MAX_VALUE, "", Kind.PLAIN);
    }

    public static ResumeToken parse(BsonDocument token) {
        String text = token.get("_data") instanceof BsonString data ? data.getValue() : "";
        if (text.length() >= 2 * FIXED_BYTES
                && text.length() % 2 == 0
                && text.chars().allMatch(HexFormat::isHexDigit)) {
            ByteBuffer bytes = ByteBuffer.wrap(HEX.parseHex(text));
            byte[] shard = new byte[bytes.remaining() - FIXED_BYTES];
            int format = bytes.get();
            long time = bytes.getLong();
            long order = bytes.getLong();
            int kind = bytes.get(shard).getShort();
            if (format == FORMAT && order >= 0 && kind > BEFORE_FRAGMENTS && kind <= BEFORE_FRAGMENTS + MAX_FRAGMENTS) {
                return new ResumeToken(time, order, new String(shard, UTF_8), Kind.PLAIN, kind - BEFORE_FRAGMENTS);
            }
            if ((format == FORMAT || format == FIRST_FORMAT)
                    && order >= 0
                    && kind >= 0
                    && kind < Kind.values().length) {
                return new ResumeToken(
                        time,
                        order,
                        new String(shard, UTF_8),
                        List.of(Kind.values()).get(kind));
            }
        }
        throw ErrorCode.BAD_VALUE.error(
                "This is not a resume token of Ostraca's: give an event's _id, or a postBatchResumeToken, unchanged");
    }

    public BsonDocument toDocument() {
        byte[] name = shard.getBytes(UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + name.length)
                .put(FORMAT)
                .putLong(time)
                .putLong(order)
                .put(name)
                .putShort((short)
                        (fragment > 0
                                ? BEFORE_FRAGMENTS + fragment
                                : List.of(Kind.values()).indexOf(kind)));
        return new BsonDocument("_data", new BsonString(HEX.formatHex(bytes.array())));
    }

    public ResumeToken ofFragment(int number) {
        return new ResumeToken(time, order, shard, Kind.PLAIN, number);
    }

    public ResumeToken as(Kind other) {
        return new ResumeToken(time, order, shard, other);
    }

    @Override
    public int compareTo(ResumeToken other) {
        return ORDER.compare(this, other);
    }
}
