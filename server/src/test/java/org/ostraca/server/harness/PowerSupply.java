package org.ostraca.server.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.ostraca.storage.engine.StoreFiles;

/** Takes from a data folder what its process had written and not synced, as a power loss does. It needs a C compiler. */
public final class PowerSupply {
    private static final String UNDO = ".undo";
    private static final int HEADER_BYTES = 3 * Long.BYTES;

    private final Path data;
    private final Path journal;
    private final Path library;

    /** Its own files go beside the folder. */
    public PowerSupply(Path data) throws IOException {
        this.data = data;
        journal = Files.createDirectory(data.resolveSibling("unsynced-" + data.getFileName()));
        library = journal.resolve("unsynced.so");
        try (InputStream source = PowerSupply.class.getResourceAsStream("unsynced.c")) {
            Files.copy(source, journal.resolve("unsynced.c"));
        }
        Checkout.Result built = Checkout.run(
                journal,
                Map.of(),
                "cc",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-shared",
                "-fPIC",
                "-o",
                library.toString(),
                "unsynced.c",
                "-ldl");
        assertThat(built.status()).as(built.output()).isZero();
    }

    /** What a process must be started with. */
    public Map<String, String> environment() {
        return Map.of(
                "LD_PRELOAD", library.toString(), "UNSYNCED_DATA", data + "/", "UNSYNCED_JOURNAL", journal.toString());
    }

    /**
     * Undoes changes once the process is dead, and returns how many.
     *
     * @param kept says for each file how many of its unsynced changes, from the first on, reach the disk all the same
     */
    public int cut(IntUnaryOperator kept) {
        try {
            int undone = 0;
            for (Path records : StoreFiles.list(journal)) {
                String name = records.getFileName().toString();
                if (name.endsWith(UNDO)) {
                    undone += undo(journal.resolve(name.replace(UNDO, "")), records, kept);
                    Files.delete(records);
                }
            }
            return undone;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record Undo(long size, long offset, byte[] bytes) {}

    private static int undo(Path file, Path records, IntUnaryOperator kept) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(records)).order(ByteOrder.nativeOrder());
        List<Undo> changes = new ArrayList<>();
        // A record that the kill cut short is of a change that never began.
        while (in.remaining() >= HEADER_BYTES
                && in.getLong(in.position() + 2 * Long.BYTES) <= in.remaining() - HEADER_BYTES) {
            Undo change = new Undo(in.getLong(), in.getLong(), new byte[(int) in.getLong()]);
            in.get(change.bytes);
            changes.add(change);
        }
        List<Undo> lost = changes.subList(kept.applyAsInt(changes.size()), changes.size());
        Collections.reverse(lost);
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (Undo change : lost) {
                out.seek(change.offset);
                out.write(change.bytes);
                out.setLength(change.size);
            }
        }
        return lost.size();
    }
}
