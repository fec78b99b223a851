package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.InvalidProtocolBufferException;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.DamagedFileException;

/**
 * One file of Ratis's log: a header, then entries, then the zeros that Ratis writes ahead. An entry is a varint length,
 * that many bytes, and a big-endian CRC-32C of both.
 */
record Segment(Path file) {
    private static final byte[] HEADER = "RaftLog1".getBytes(US_ASCII);
    private static final String OPEN_PREFIX = "log_inprogress_";
    private static final int MAX_VARINT_BYTES = 5;

    /** An entry starts with its term, which is never zero. */
    private static final byte TERM_TAG = LogEntryProto.TERM_FIELD_NUMBER << 3;

    /**
     * What a segment holds.
     *
     * @param entries every intact one, by rising index, also beyond damage
     * @param unbroken how many of them come before any damage
     * @param end the byte at which those end
     * @param clean whether only zeros follow that
     */
    record Contents(List<LogEntryProto> entries, int unbroken, int end, boolean clean) {}

    private record Found(LogEntryProto entry, int end) {}

    /** In the order of their entries. */
    static List<Segment> list(Path directory) throws IOException {
        return Directories.list(directory, "log_(inprogress_\\d+|\\d+-\\d+)").stream()
                .map(Segment::new)
                .sorted(Comparator.comparingLong(Segment::firstIndex))
                .toList();
    }

    private String name() {
        return String.valueOf(file.getFileName());
    }

    boolean isOpen() {
        return name().startsWith(OPEN_PREFIX);
    }

    Path openFile() {
        return file.resolveSibling(OPEN_PREFIX + firstIndex());
    }

    long firstIndex() {
        return Long.parseLong(name().replaceAll("^\\D+|-.*", ""));
    }

    /** As the name of a closed segment gives it. */
    long lastIndex() {
        return Long.parseLong(name().substring(name().indexOf('-') + 1));
    }

    Contents read() throws IOException {
        byte[] bytes = DamagedFileException.read(file);
        List<LogEntryProto> entries = new ArrayList<>();
        long next = firstIndex();
        int end = 0;
        if (Arrays.equals(bytes, 0, Math.min(bytes.length, HEADER.length), HEADER, 0, HEADER.length)) {
            end = HEADER.length;
            for (Found found = entryAt(bytes, end);
                    found != null && found.entry.getIndex() == next;
                    found = entryAt(bytes, end)) {
                entries.add(found.entry);
                end = found.end;
                next++;
            }
        }
        int unbroken = entries.size();
        // No length can be trusted after damage, so every byte may start an entry.
        int at = end;
        while (at < bytes.length) {
            Found found = entryAt(bytes, at);
            if (found != null && found.entry.getIndex() >= next) {
                entries.add(found.entry);
                next = found.entry.getIndex() + 1;
                at = found.end;
            } else {
                at++;
            }
        }
        return new Contents(
                entries, unbroken, end, IntStream.range(end, bytes.length).allMatch(i -> bytes[i] == 0));
    }

    private static @Nullable Found entryAt(byte[] bytes, int start) throws IOException {
        long length = 0;
        int at = start;
        do {
            if (at == bytes.length || at - start == MAX_VARINT_BYTES) {
                return null;
            }
            length |= (bytes[at] & 0x7FL) << (7 * (at - start));
        } while (bytes[at++] < 0);
        if (length == 0
                || length > RatisSettings.MAX_LOG_ENTRY_BYTES
                || at + length + Integer.BYTES > bytes.length
                || bytes[at] != TERM_TAG) {
            return null;
        }
        int end = at + (int) length;
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, start, end - start);
        if ((int) checksum.getValue() != ByteBuffer.wrap(bytes).getInt(end)) {
            return null;
        }
        try {
            return new Found(
                    LogEntryProto.parseFrom(CodedInputStream.newInstance(bytes, at, (int) length)),
                    end + Integer.BYTES);
        } catch (InvalidProtocolBufferException e) {
            return null;
        }
    }
}
