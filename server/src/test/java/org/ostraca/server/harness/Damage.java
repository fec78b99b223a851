package org.ostraca.server.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/** What a failing disk does to a file. It writes in place, so every hard link to the file sees it. */
public enum Damage {
    ZEROED_SECTOR,
    FLIPPED_BIT,
    TRUNCATED,
    MISSING;

    private static final int SECTOR_BYTES = 512;

    /** Picks the place from those before the zeros at the file's end, and returns what it did. */
    public String inflict(Path file, Random random) throws IOException {
        return inflict(file, random.nextInt(Math.max(1, usedBytes(file))));
    }

    public String inflict(Path file, int at) throws IOException {
        if (this == MISSING) {
            Files.delete(file);
            return file + " missing";
        }
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            if (this == TRUNCATED) {
                open.setLength(at);
            } else if (this == FLIPPED_BIT) {
                open.seek(at);
                int before = open.read();
                open.seek(at);
                open.write(before ^ 0x40);
            } else {
                int start = at / SECTOR_BYTES * SECTOR_BYTES;
                open.seek(start);
                open.write(new byte[(int) Math.min(SECTOR_BYTES, open.length() - start)]);
            }
        }
        return file + " " + this + " at " + at;
    }

    public static int usedBytes(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        int used = bytes.length;
        while (used > 0 && bytes[used - 1] == 0) {
            used--;
        }
        return used;
    }

    /** The files below a folder whose paths from there match, in order. */
    public static List<Path> files(Path folder, String regex) throws IOException {
        try (Stream<Path> tree = Files.walk(folder)) {
            return tree.filter(Files::isRegularFile)
                    .filter(file -> folder.relativize(file).toString().matches(regex))
                    .sorted()
                    .toList();
        }
    }

    /** The name of a group's folder below {@code raft}. */
    public static String uuidOf(String group) {
        return UUID.nameUUIDFromBytes(group.getBytes(UTF_8)).toString();
    }

    /** A digest of each file. */
    public static Map<Path, UUID> digests(Path folder) throws IOException {
        Map<Path, UUID> digests = new TreeMap<>();
        for (Path file : files(folder, ".*")) {
            digests.put(file, UUID.nameUUIDFromBytes(Files.readAllBytes(file)));
        }
        return digests;
    }

    /** Copies a folder with its hard links. The copy of an idle node's is what {@code kill -9} would leave. */
    public static Path copy(Path from, Path to) throws IOException {
        Map<Object, Path> copied = new HashMap<>();
        try (Stream<Path> tree = Files.walk(from)) {
            for (Path path : tree.toList()) {
                Path copy = to.resolve(from.relativize(path));
                Path twin = copied.putIfAbsent(
                        Files.readAttributes(path, BasicFileAttributes.class).fileKey(), copy);
                if (twin == null) {
                    Files.copy(path, copy);
                } else {
                    Files.createLink(copy, twin);
                }
            }
        }
        return to;
    }

    /** The size of the files below a folder, with hard links counted once. Files may come and go meanwhile. */
    public static long bytesIn(Path folder) throws IOException {
        Map<Object, Long> sizes = new HashMap<>();
        for (Path file : files(folder, ".*")) {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            sizes.put(attributes.fileKey(), attributes.size());
        }
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }
}
