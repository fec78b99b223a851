package org.ostraca.tools.secret;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a small text file that holds a secret. No message shows what is in it. */
public final class SecretText {
    private SecretText() {}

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
}
