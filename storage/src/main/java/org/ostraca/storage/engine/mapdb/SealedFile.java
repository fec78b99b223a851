package org.ostraca.storage.engine.mapdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.DamagedFileException;

/** A directory's data file, and the seal which says that it was completely written. */
record SealedFile(Path directory) {
    private static final int PAGE_BYTES = 4096;

    Path data() {
        return directory.resolve("data.mapdb");
    }

    private Path sealFile() {
        return directory.resolve("sealed");
    }

    boolean isSealed() {
        return Files.exists(sealFile());
    }

    void seal() throws IOException {
        AtomicFiles.sync(data());
        AtomicFiles.write(sealFile(), checksum());
    }

    /** Comes before any change to the data. */
    void unseal() throws IOException {
        Files.deleteIfExists(sealFile());
        AtomicFiles.sync(directory);
    }

    void verify() throws IOException {
        String seal = new String(DamagedFileException.read(sealFile()), ISO_8859_1);
        if (!seal.matches("\\d+ bytes, CRC-32C [0-9a-f]+")) {
            throw new DamagedFileException(sealFile(), "it holds no checksum");
        }
        try {
            if (!seal.equals(checksum())) {
                throw new DamagedFileException(data(), "it does not match the checksum in " + sealFile());
            }
        } catch (IOException e) {
            throw DamagedFileException.ofReading(data(), e);
        }
    }

    /**
     * Has the file system allocate every page. Touching a hole in a mapped file takes space, and with none left that
     * ends the JVM. Format 1 left holes, and so can the tools that copy a folder.
     */
    void fillHoles() throws IOException {
        byte[] zeros = new byte[PAGE_BYTES];
        try (InputStream in = new BufferedInputStream(Files.newInputStream(data()), 1 << 16);
                RandomAccessFile out = new RandomAccessFile(data().toFile(), "rw")) {
            byte[] page = new byte[PAGE_BYTES];
            for (long at = 0; in.readNBytes(page, 0, PAGE_BYTES) == PAGE_BYTES; at += PAGE_BYTES) {
                if (Arrays.equals(page, zeros)) {
                    out.seek(at);
                    out.write(zeros);
                }
            }
        }
    }

    private String checksum() throws IOException {
        try (CheckedInputStream in = new CheckedInputStream(Files.newInputStream(data()), new CRC32C())) {
            long length = in.transferTo(OutputStream.nullOutputStream());
            return length + " bytes, CRC-32C "
                    + Long.toHexString(in.getChecksum().getValue());
        }
    }
}
