package org.ostraca.server.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumSet;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends lines to a file that only its owner can read. It opens the file for each, so renaming it begins a new one. */
public final class AuditFile implements Consumer<String> {
    private static final Logger LOG = LoggerFactory.getLogger(AuditFile.class);

    private final Path file;

    public AuditFile(Path file) throws IOException {
        this.file = file;
        try {
            append("");
        } catch (IOException e) {
            throw new IOException("Cannot write the audit log: " + e, e);
        }
    }

    @Override
    public void accept(String line) {
        try {
            append(line + "\n");
        } catch (IOException e) {
            LOG.error("Cannot write the audit log ({}), so its line stands here: {}", e, line);
        }
    }

    private synchronized void append(String text) throws IOException {
        try (OutputStream out = Channels.newOutputStream(Files.newByteChannel(
                file,
                EnumSet.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))))) {
            out.write(text.getBytes(UTF_8));
        }
    }
}
