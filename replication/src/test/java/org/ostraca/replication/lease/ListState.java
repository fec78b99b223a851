package org.ostraca.replication.lease;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;

/** A state that lists its entries in memory, so that only checkpoints and the log outlive it. */
public final class ListState implements ReplicatedState {
    public static final String POISON = "poison";

    public final List<String> events = new CopyOnWriteArrayList<>();
    public final AtomicInteger checkpoints = new AtomicInteger();
    public final AtomicInteger restores = new AtomicInteger();
    public volatile Leadership leadership;
    public volatile long gainedNanos;
    public volatile boolean failCheckpoints;
    private final List<String> entries = new ArrayList<>();
    private Position position = Position.START;

    public synchronized List<String> entries() {
        return List.copyOf(entries);
    }

    public Leadership awaitLeadership() {
        return await().pollInterval(Duration.ofMillis(5)).until(() -> leadership, Objects::nonNull);
    }

    @Override
    public synchronized Position position() {
        return position;
    }

    @Override
    public synchronized void apply(Position next, ByteBuffer entry) {
        assertThat(next.index()).isGreaterThan(position.index());
        String text = UTF_8.decode(entry).toString();
        if (text.equals(POISON)) {
            throw new IllegalStateException("The disk is full");
        }
        if (!text.isEmpty()) {
            entries.add(text);
        }
        position = next;
    }

    @Override
    public synchronized void checkpoint(Path directory) {
        checkpoints.incrementAndGet();
        try {
            Files.write(Files.createDirectory(directory).resolve("position"), position.toBytes());
            if (failCheckpoints) {
                throw new IOException("The disk is full");
            }
            Files.write(directory.resolve("entries"), entries);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public synchronized void restore(Path directory) {
        restores.incrementAndGet();
        try {
            assertThat(directory.toFile().list()).hasSize(2);
            position = Position.fromBytes(Files.readAllBytes(directory.resolve("position")));
            entries.clear();
            entries.addAll(Files.readAllLines(directory.resolve("entries")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void leadershipGained(Leadership gained) {
        events.add("gained");
        gainedNanos = System.nanoTime();
        leadership = gained;
    }

    @Override
    public void leadershipLost() {
        events.add("lost");
        leadership = null;
    }
}
