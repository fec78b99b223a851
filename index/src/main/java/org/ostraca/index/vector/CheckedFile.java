package org.ostraca.index.vector;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Writes a file of little-endian numbers that ends with their CRC-32C. */
final class CheckedFile {
    private static final int BUFFER_BYTES = 256 * 1024;

    private final OutputStream out;
    private final CRC32C checksum = new CRC32C();
    private ByteBuffer buffer = allocate(BUFFER_BYTES);

    interface Contents {
        void writeTo(CheckedFile file) throws IOException;
    }

    private CheckedFile(OutputStream out) {
        this.out = out;
    }

    private static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Returns what {@link #read} would. */
    static ByteBuffer write(VectorFolder folder, String name, Contents contents) throws IOException {
        folder.write(name, out -> {
            CheckedFile file = new CheckedFile(out);
            contents.writeTo(file);
            file.flush();
            out.write(allocate(Integer.BYTES)
                    .putInt((int) file.checksum.getValue())
                    .array());
        });
        return folder.read(name).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Null if the file is damaged, or was cut short by a crash. */
    static @Nullable ByteBuffer read(VectorFolder folder, String name) throws IOException {
        ByteBuffer file = folder.read(name).order(ByteOrder.LITTLE_ENDIAN);
        int length = file.limit() - Integer.BYTES;
        if (length <= 0) {
            return null;
        }
        CRC32C checksum = new CRC32C();
        checksum.update(file.slice(0, length));
        return (int) checksum.getValue() == file.getInt(length) ? file : null;
    }

    /** A buffer into which the caller puts the next so many bytes. */
    ByteBuffer next(int bytes) throws IOException {
        if (buffer.remaining() < bytes) {
            flush();
            buffer = bytes > buffer.capacity() ? allocate(bytes) : buffer;
        }
        ByteBuffer part = buffer.slice(buffer.position(), bytes).order(ByteOrder.LITTLE_ENDIAN);
        buffer.position(buffer.position() + bytes);
        return part;
    }

    private void flush() throws IOException {
        checksum.update(buffer.array(), buffer.arrayOffset(), buffer.position());
        out.write(buffer.array(), buffer.arrayOffset(), buffer.position());
        buffer.clear();
    }
}
