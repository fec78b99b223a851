package org.ostraca.base.file;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A stored file is missing, or is in a state that neither Ostraca nor a crash can have left it in. */
public final class DamagedFileException extends IOException {
    private static final long serialVersionUID = 1;

    public DamagedFileException(Path file, String reason) {
        super(file + " is damaged: " + reason);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    public static DamagedFileException missing(Path file) {
        return new DamagedFileException(file, "it is missing");
    }

    /** Reads a file that must exist. A sector that cannot be read is damage, and a lack of permission is not. */
    public static byte[] read(Path file) throws IOException {
        try {
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw ofReading(file, e);
        }
    }

    /** What a failure to read a file means. */
    public static IOException ofReading(Path file, IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return missing(file);
        }
        return failure instanceof FileSystemException || failure instanceof DamagedFileException
                ? failure
                : new DamagedFileException(file, "it cannot be read: " + failure.getMessage());
    }
}
