package org.ostraca.tools.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.time.Timestamps;

/** The files of a continuous backup. Each is named by a cluster time, in hexadecimal: a snapshot by its own, and changes by their first. */
record BackupFolder(Path path) {
    static final String FORMAT = "Ostraca continuous backup 1";

    private static final Pattern NAME = Pattern.compile("(snapshot|changes)-(\\p{XDigit}{16})\\.(zip|log)");

    /** Throws unless a follower has made it. */
    BackupFolder checked() throws IOException {
        Path format = path.resolve("format");
        if (!Files.isRegularFile(format)) {
            throw new IOException(path + " is no folder that backup --follow has written");
        }
        if (!new String(Files.readAllBytes(format), UTF_8).strip().equals(FORMAT)) {
            throw new IOException(
                    path + " is not in the format \"" + FORMAT + "\": a newer Ostraca may have written it");
        }
        return this;
    }

    /** The line in a small file, if there is one. */
    @Nullable
    String noted(String name) throws IOException {
        return Files.exists(path.resolve(name))
                ? Files.readString(path.resolve(name)).strip()
                : null;
    }

    void note(String name, String line) throws IOException {
        if (!line.equals(noted(name))) {
            AtomicFiles.write(path.resolve(name), line + "\n");
        }
    }

    Path snapshot(long time) {
        return path.resolve("snapshot-" + HexFormat.of().toHexDigits(time) + ".zip");
    }

    Segment changes(long time) {
        return new Segment(path.resolve("changes-" + HexFormat.of().toHexDigits(time) + ".log"));
    }

    NavigableSet<Long> snapshots() throws IOException {
        return times("snapshot");
    }

    NavigableSet<Long> segments() throws IOException {
        return times("changes");
    }

    private NavigableSet<Long> times(String kind) throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.map(file -> NAME.matcher(file.getFileName().toString()))
                    .filter(name -> name.matches() && name.group(1).equals(kind))
                    .map(name -> HexFormat.fromHexDigitsToLong(name.group(2)))
                    .collect(Collectors.toCollection(() -> new TreeSet<>(Timestamps.ORDER)));
        }
    }

    /**
     * How far the changes after a snapshot reach without a gap.
     *
     * @param until the time before which they are whole
     * @param obstacle why they end there, unless it is the end of all
     */
    record Reach(long until, @Nullable String obstacle, boolean inNewestFile) {
        Reach(long until, @Nullable String obstacle) {
            this(until, obstacle, false);
        }
    }

    /** Gives the reader the entries from some time before the snapshot, until a file ends past the wanted time. */
    Reach follow(long snapshot, long wanted, Segment.Reader reader) throws IOException {
        NavigableSet<Long> all = segments();
        Long first = all.floor(snapshot);
        if (first == null) {
            return new Reach(snapshot + 1, "the changes after " + snapshot(snapshot) + " are missing");
        }
        Segment.Mark last = null;
        long until = snapshot + 1;
        for (long start : all.tailSet(first, true)) {
            Segment segment = changes(start);
            if (last != null && last.time() != start) {
                return new Reach(until, "there is a gap before " + segment.file());
            }
            long size = Files.size(segment.file());
            Segment.Extent extent = segment.read(reader);
            if (extent != null) {
                last = extent.last();
                until = Collections.max(List.of(until, last.time()), Timestamps.ORDER);
            }
            if (Timestamps.isAfter(until, wanted)) {
                break;
            }
            // The end of the newest file may be being written.
            if (extent == null || !extent.endsCleanly()) {
                boolean newest = start == all.last();
                boolean damaged = !newest || segment.hasMarksPast(extent, size);
                return new Reach(until, damaged ? segment.file() + " is damaged" : null, newest);
            }
        }
        return new Reach(until, null);
    }

    /**
     * The times that can be restored, as lines for people.
     *
     * @param whole whether no file is damaged, and no changes are missing
     */
    record Listing(List<String> lines, boolean whole) {}

    /** It checks every file. */
    Listing list() throws IOException {
        boolean whole = true;
        List<String> lines = new ArrayList<>();
        long covered = 0;
        for (long snapshot : checked().snapshots()) {
            try {
                Archive.open(snapshot(snapshot)).close();
            } catch (IOException damaged) {
                lines.add(
                        snapshot(snapshot)
                                + " is damaged. Once it is deleted, its times are restored from the snapshot before, if there is one");
                whole = false;
                continue;
            }
            if (!Timestamps.isBefore(snapshot, covered)) {
                Reach reach = follow(snapshot, -1, entry -> {});
                covered = reach.until();
                whole &= reach.obstacle() == null;
                lines.add("From " + Times.of(snapshot) + " to "
                        + Collections.max(
                                List.of(Times.of(snapshot), Times.of(covered).minusMillis(1)))
                        + (reach.obstacle() == null ? "" : ", after which " + reach.obstacle()));
            }
        }
        return new Listing(lines.isEmpty() ? List.of("No snapshot is finished yet") : lines, whole);
    }

    /** Deletes what is needed only for times before this one. */
    void prune(Instant oldest) throws IOException {
        NavigableSet<Long> snapshots = snapshots();
        Long needed = snapshots.descendingSet().stream()
                .filter(time -> !Times.of(time).isAfter(oldest))
                .findFirst()
                .orElse(null);
        if (needed == null) {
            return;
        }
        for (long time : snapshots.headSet(needed, false)) {
            Files.delete(snapshot(time));
        }
        NavigableSet<Long> segments = segments();
        for (long time : segments.headSet(requireNonNullElse(segments.floor(needed), 0L), false)) {
            Files.delete(changes(time).file());
        }
    }
}
