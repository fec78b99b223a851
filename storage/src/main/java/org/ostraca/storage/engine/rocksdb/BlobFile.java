package org.ostraca.storage.engine.rocksdb;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.ostraca.base.file.DamagedFileException;

/**
 * Checks a file of large values, which RocksDB has no call for. Numbers are little-endian.
 *
 * <pre>
 * header   magic, version and family, 4 bytes each; then 18 bytes that are zero without compression and expiry
 * record   the lengths of key and value, and an expiry, 8 bytes each; their checksum; that of key and value; those two
 * footer   magic, the number of records, 16 bytes of expiry, and their checksum
 * </pre>
 */
final class BlobFile {
    private static final int MAGIC = 0x248f37;
    private static final int HEADER_BYTES = 30;
    private static final int FRAME_BYTES = 32;
    private static final int HISTORY_FAMILY = 1;
    private static final int CHECKSUM_MASK = 0xa282ead8;

    private BlobFile() {}

    static void verify(Path file) throws IOException {
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file), 1 << 16)) {
            if (!isIntact(in, Files.size(file))) {
                throw new DamagedFileException(file, "it does not match its checksums");
            }
        } catch (IOException e) {
            throw DamagedFileException.ofReading(file, e);
        }
    }

    private static boolean isIntact(InputStream in, long size) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        header.putInt(MAGIC).putInt(1).putInt(HISTORY_FAMILY).clear();
        long left = size - HEADER_BYTES - FRAME_BYTES;
        if (left < 0 || !read(in, HEADER_BYTES).equals(header)) {
            return false;
        }
        while (left > 0) {
            ByteBuffer frame = read(in, FRAME_BYTES);
            long length = frame.getLong(0) + frame.getLong(8);
            left -= FRAME_BYTES + length;
            if (checksum(frame.slice(0, 24)) != frame.getInt(24)
                    || left < 0
                    || checksum(read(in, (int) length)) != frame.getInt(28)) {
                return false;
            }
        }
        ByteBuffer footer = read(in, FRAME_BYTES);
        return footer.getInt(0) == MAGIC && checksum(footer.slice(0, 28)) == footer.getInt(28);
    }

    private static ByteBuffer read(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readNBytes(bytes, 0, length);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static int checksum(ByteBuffer bytes) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes);
        return Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK;
    }
}
