package org.ostraca.server.secret;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.ostraca.base.file.AtomicFiles;

/** Reads and writes the small text files that hold secrets. No message shows what is in one. */
public final class SecretFiles {
    static final String PRIVATE = "rw-------";
    private static final int RANDOM_BYTES = 24;

    private SecretFiles() {}

    /** The text, without the byte order mark that some editors add. */
    public static String read(String what, Path file, int maxBytes) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(maxBytes + 1);
        } catch (IOException e) {
            throw new IOException("Cannot read the " + what + " in " + file + ": " + e, e);
        }
        if (bytes.length > maxBytes) {
            throw new IOException(file + " has more than " + maxBytes + " bytes, too many for a " + what);
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replace("\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new IOException("The " + what + " in " + file + " is not UTF-8 text", e);
        }
    }

    /** Makes a new key or password, which only the file's owner can read. */
    public static void writeRandom(Path file) throws IOException {
        byte[] random = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(random);
        write(file, HexFormat.of().formatHex(random) + "\n", PRIVATE);
    }

    /** The file appears whole or not at all. */
    static void write(Path file, String text, String permissions) throws IOException {
        Path partial = Files.createTempFile(file.getParent(), ".", ".partial");
        Files.writeString(partial, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString(permissions));
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        AtomicFiles.sync(requireNonNull(file.getParent()));
    }
}
