package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.file.AtomicFiles;

/**
 * One file of a follower's changes. Each entry is a BSON document and then its CRC-32C. The first is a mark, which
 * repeats the last of the file before, and entries count only up to the last mark.
 */
record Segment(Path file) {
    static final String MARK = "mark";
    /** How a mark begins in BSON. */
    private static final String MARK_FIELDS = "\2op\0\5\0\0\0" + MARK + "\0\21t\0";

    /**
     * A place in the change stream.
     *
     * @param time all changes before it have been written
     */
    record Mark(long time, BsonDocument token) {
        BsonDocument toEntry() {
            return Doc.doc()
                    .add("op", MARK)
                    .add("t", new BsonTimestamp(time))
                    .add("token", token)
                    .build();
        }
    }

    /** @param bytes up to the end of the last mark */
    record Extent(Mark first, Mark last, long bytes, boolean endsCleanly) {}

    interface Reader {
        void take(RawBsonDocument entry) throws IOException;
    }

    /** Reads as far as the file is sound. Null if that is not even one mark. */
    @Nullable
    Extent read(Reader reader) throws IOException {
        Mark first = null;
        Mark last = null;
        long bytes = 0;
        long marked = 0;
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file), 1 << 16)) {
            for (RawBsonDocument entry = next(in); entry != null; entry = next(in)) {
                bytes += entry.getByteBuffer().remaining() + Integer.BYTES;
                if (entry.getString("op").getValue().equals(MARK)) {
                    last = new Mark(entry.getTimestamp("t").getValue(), entry.getDocument("token"));
                    first = first == null ? last : first;
                    marked = bytes;
                }
                reader.take(entry);
            }
        }
        return first == null || last == null ? null : new Extent(first, last, marked, marked == Files.size(file));
    }

    /**
     * Whether several marks follow the sound part. Each is synced, so an end that was being written has one at most.
     *
     * @param size the file's, from before it was read
     */
    boolean hasMarksPast(@Nullable Extent sound, long size) throws IOException {
        long from = Math.min(size, sound == null ? 0 : sound.bytes());
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(from);
            String rest = new String(in.readNBytes(Math.toIntExact(size - from)), StandardCharsets.ISO_8859_1);
            return rest.indexOf(MARK_FIELDS) != rest.lastIndexOf(MARK_FIELDS);
        }
    }

    private static @Nullable RawBsonDocument next(InputStream in) throws IOException {
        byte[] head = Arrays.copyOf(in.readNBytes(Integer.BYTES), Integer.BYTES);
        int length = ByteBuffer.wrap(head).order(ByteOrder.LITTLE_ENDIAN).getInt();
        if (length <= Integer.BYTES || length > BsonLimits.MAX_MESSAGE_BYTES) {
            return null;
        }
        byte[] entry = Arrays.copyOf(head, length);
        in.readNBytes(entry, Integer.BYTES, length - Integer.BYTES);
        return Arrays.equals(in.readNBytes(Integer.BYTES), checksum(entry)) ? new RawBsonDocument(entry) : null;
    }

    private static byte[] checksum(byte[] entry) {
        CRC32C crc = new CRC32C();
        crc.update(entry);
        return ByteBuffer.allocate(Integer.BYTES).putInt((int) crc.getValue()).array();
    }

    static byte[] bytesOf(BsonDocument document) {
        return ByteBufUtil.getBytes(Unpooled.wrappedBuffer(
                (document instanceof RawBsonDocument raw ? raw : new RawBsonDocument(document, new BsonDocumentCodec()))
                        .getByteBuffer()
                        .asNIO()));
    }

    /** Appends entries to a file that only its owner can read. */
    static final class Writer implements AutoCloseable {
        private final FileChannel channel;
        private final OutputStream out;

        /** Keeps so many bytes of the file. */
        Writer(Path file, long kept) throws IOException {
            channel = FileChannel.open(
                            file,
                            EnumSet.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                    .truncate(kept)
                    .position(kept);
            out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
            AtomicFiles.sync(requireNonNull(file.toAbsolutePath().getParent()));
        }

        void add(BsonDocument entry) throws IOException {
            byte[] bytes = bytesOf(entry);
            out.write(bytes);
            out.write(checksum(bytes));
        }

        /** Returns the file's size, once all is on the disk. */
        long mark(Mark mark) throws IOException {
            add(mark.toEntry());
            out.flush();
            channel.force(false);
            return channel.position();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
