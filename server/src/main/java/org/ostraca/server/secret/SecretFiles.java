package org.ostraca.server.secret;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.ostraca.base.file.AtomicFiles;

/** Writes the small text files that hold secrets. */
public final class SecretFiles {
    static final String PRIVATE = "rw-------";
    private static final int RANDOM_BYTES = 24;

    private SecretFiles() {}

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
