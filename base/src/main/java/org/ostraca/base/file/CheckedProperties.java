package org.ostraca.base.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/** A properties file whose first line is a comment with the checksum of the rest. Format 1 had no such line. */
public final class CheckedProperties {
    private static final String FORMAT = "format";
    private static final int UNCHECKED_FORMAT = 1;

    private final Path file;
    private final Properties fields;
    private final int format;

    private CheckedProperties(Path file, Properties fields) throws DamagedFileException {
        this.file = file;
        this.fields = fields;
        try {
            format = Integer.parseInt(required(FORMAT));
        } catch (NumberFormatException e) {
            throw new DamagedFileException(file, "its format is no number");
        }
    }

    /**
     * Reads a file that must exist.
     *
     * @throws IOException that is no {@link DamagedFileException} if its format is above the given one
     */
    public static CheckedProperties read(Path file, int newestFormat) throws IOException {
        String text = new String(DamagedFileException.read(file), ISO_8859_1);
        Properties fields = new Properties();
        try {
            fields.load(new StringReader(text));
        } catch (IllegalArgumentException e) {
            throw new DamagedFileException(file, "it is not a properties file");
        }
        CheckedProperties read = new CheckedProperties(file, fields);
        boolean checked = text.startsWith("#crc32c ");
        boolean matches = text.equals(withChecksum(text.substring(text.indexOf('\n') + 1)));
        if (read.format > newestFormat) {
            throw new IOException(file + " was written by a newer Ostraca, in format " + read.format
                    + ". This one reads up to format " + newestFormat + ": upgrade it");
        }
        if (!matches && (checked || read.format != UNCHECKED_FORMAT || !text.endsWith("\n"))) {
            throw new DamagedFileException(file, "it does not match its checksum");
        }
        return read;
    }

    /** The text of a file. It is ASCII. */
    public static String format(int format, Properties fields) throws IOException {
        Properties all = new Properties();
        all.putAll(fields);
        all.setProperty(FORMAT, Integer.toString(format));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        all.store(text, "Written by Ostraca. Do not edit.");
        return withChecksum(text.toString(ISO_8859_1));
    }

    private static String withChecksum(String text) {
        CRC32C checksum = new CRC32C();
        checksum.update(text.getBytes(ISO_8859_1));
        return "#crc32c " + Long.toHexString(checksum.getValue()) + "\n" + text;
    }

    public int format() {
        return format;
    }

    public String required(String name) throws DamagedFileException {
        String value = fields.getProperty(name);
        if (value == null) {
            throw new DamagedFileException(file, "it has no '" + name + "'");
        }
        return value.strip();
    }

    /** Empty if it has none. */
    public String optional(String name) {
        return fields.getProperty(name, "");
    }

    /** The fields whose names start with the prefix, by the rest of their names. */
    public NavigableMap<String, String> withPrefix(String prefix) {
        NavigableMap<String, String> found = new TreeMap<>();
        for (String name : fields.stringPropertyNames()) {
            if (name.startsWith(prefix)) {
                found.put(name.substring(prefix.length()), fields.getProperty(name));
            }
        }
        return found;
    }
}
