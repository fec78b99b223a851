package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.replication.Position;

/**
 * What a replica has promised its group. Stored in less than a sector, big-endian: the index and the term, 8 bytes each;
 * the vote, padded with zeros; and a CRC-32C of those.
 *
 * @param syncedIndex every entry up to this one was synced, and may have been acknowledged
 * @param votedFor empty if it has not voted in the term
 */
record HardState(long syncedIndex, long term, String votedFor) {
    static final HardState NEW = new HardState(Position.START.index(), 0, "");

    private static final int BYTES = 128;
    private static final int CHECKED_BYTES = BYTES - Integer.BYTES;
    private static final int VOTE_OFFSET = 2 * Long.BYTES;

    static HardState read(Path file) throws IOException {
        byte[] bytes = DamagedFileException.read(file);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length != BYTES || in.getInt(CHECKED_BYTES) != checksum(bytes)) {
            throw new DamagedFileException(file, "it does not match its checksum");
        }
        String vote = new String(bytes, VOTE_OFFSET, CHECKED_BYTES - VOTE_OFFSET, UTF_8);
        return new HardState(in.getLong(), in.getLong(), vote.replace("\0", ""));
    }

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(BYTES).limit(CHECKED_BYTES);
        out.putLong(syncedIndex).putLong(term).put(votedFor.getBytes(UTF_8));
        return out.clear().putInt(CHECKED_BYTES, checksum(out.array())).array();
    }

    private static int checksum(byte[] bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, 0, CHECKED_BYTES);
        return (int) checksum.getValue();
    }

    HardState syncedTo(long index) {
        return new HardState(index, term, votedFor);
    }
}
