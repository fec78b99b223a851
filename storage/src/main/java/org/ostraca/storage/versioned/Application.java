package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Turns one entry's mutations into an engine batch. The result depends only on the entry and on what is stored. */
final class Application {
    private static final ByteBuffer NONE = ByteBuffer.allocate(0);

    final EngineBatch batch = new EngineBatch();

    /** The keys that the batch gives a value. */
    final List<byte[]> liveKeys = new ArrayList<>();

    /** The keys that get a version, and the ranges that are deleted. */
    final List<byte[]> versionedKeys = new ArrayList<>();

    final List<KeyRange> deletedRanges = new ArrayList<>();

    /** The patches that met another value than they were made for, and so deleted their keys. */
    int misfits;

    long time;
    long horizon;
    ChangeLog.Extent log;

    private final Engine engine;
    private final Shortcuts shortcuts;
    private final VersionedStore.PlainListener listener;

    /** The versions that this entry has written so far, which the engine does not have yet. */
    private final Map<ByteBuffer, ByteBuffer> written = new HashMap<>();

    /** The same for the history's patches. */
    private final Map<ByteBuffer, byte[]> undos = new HashMap<>();

    private @Nullable Mutation lastWrite;
    private ByteBuffer lastReplaced = NONE;

    Application(
            Engine engine,
            Shortcuts shortcuts,
            long time,
            long horizon,
            ChangeLog.Extent log,
            VersionedStore.PlainListener listener) {
        this.log = log;
        this.engine = engine;
        this.shortcuts = shortcuts;
        this.time = time;
        this.horizon = horizon;
        this.listener = listener;
    }

    void add(Mutation step) {
        switch (step.kind()) {
            case VERSION -> addVersion(step, step.fresh() ? null : newest(step.key()));
            case PATCH -> addPatched(step);
            case PUT_PLAIN -> {
                batch.put(Space.CURRENT, step.key(), List.of(step.value()));
                liveKeys.add(step.key());
                listener.changed(step.key(), step.copyOfValue());
            }
            case DELETE_PLAIN -> {
                batch.delete(Space.CURRENT, step.key());
                listener.changed(step.key(), null);
            }
            case DELETE_RANGE -> {
                batch.deleteRange(Space.CURRENT, step.key(), step.copyOfValue());
                deletedRanges.add(new KeyRange(Space.CURRENT, step.key(), step.copyOfValue()));
            }
            case EXPIRE -> expire(step.timestamp());
            case LOG -> addToLog(step);
            case TRIM -> log = ChangeLog.trim(batch, log, step.timestamp());
            case ERASE -> erase(step);
        }
    }

    private void erase(Mutation step) {
        if (step.value().hasRemaining()) {
            batch.deleteRange(Space.HISTORY, step.key(), step.copyOfValue());
        } else {
            batch.delete(Space.HISTORY, step.key());
        }
    }

    private void addToLog(Mutation step) {
        if (step.logged()) {
            Mutation write = requireNonNull(lastWrite);
            log = ChangeLog.append(batch, log, step, write.key(), lastReplaced, write.value());
        } else {
            log = ChangeLog.append(batch, log, step, Versions.NOTHING, NONE, NONE);
            time = Timestamps.max(time, Versions.timestampOfHistoryKey(step.key()));
        }
    }

    private void addPatched(Mutation step) {
        ByteBuffer previous = newest(step.key());
        byte[] version = previous == null
                ? null
                : Patch.apply(Versions.value(step.value()), Versions.value(previous), step.timestamp());
        if (version == null) {
            misfits++;
            version = Versions.of(Versions.NOTHING, 0, 0, step.timestamp());
        }
        addVersion(new Mutation(Mutation.Kind.VERSION, step.key(), version), previous);
    }

    /** Returns the replaced version as the change log is to hold it. */
    private ByteBuffer keep(ByteBuffer previous, Mutation step) {
        byte[] key = Versions.historyKey(Versions.REPLACED, step.timestamp(), step.key());
        byte[] undo = Versions.asUndo(previous, step.value());
        long writtenAt = Versions.timestamp(previous);
        if (writtenAt != step.timestamp()) {
            boolean patched = undo != null && !shortcuts.isRead(writtenAt);
            if (patched) {
                undos.put(ByteBuffer.wrap(key), undo);
            }
            batch.put(Space.HISTORY, key, List.of(patched ? ByteBuffer.wrap(undo) : previous));
            shortcuts.replaced(step.key(), writtenAt);
        } else {
            // A second write at one timestamp adds no history, or its chain would point at itself. But a patch loses
            // its base.
            byte[] first = undos.put(ByteBuffer.wrap(key), Versions.NOTHING);
            first = first != null ? first : engine.get(Space.HISTORY, key);
            if (first != null && Versions.isUndo(first)) {
                batch.put(Space.HISTORY, key, Versions.expand(first, previous));
            }
        }
        return undo == null ? previous : ByteBuffer.wrap(undo);
    }

    private void addVersion(Mutation step, @Nullable ByteBuffer previous) {
        long timestamp = step.timestamp();
        // The history goes first: on an engine without snapshots, a reader who sees the new version needs the old.
        lastReplaced = previous == null ? NONE : keep(previous, step);
        lastWrite = step;
        versionedKeys.add(step.key());
        if (Versions.isDeletion(step.value())) {
            batch.put(Space.HISTORY, Versions.historyKey(Versions.DELETED, timestamp, step.key()), Versions.NOTHING);
        } else {
            liveKeys.add(step.key());
        }
        batch.put(Space.CURRENT, step.key(), List.of(step.value()));
        written.put(ByteBuffer.wrap(step.key()), step.value());
        time = Timestamps.max(time, timestamp);
    }

    private void expire(long newHorizon) {
        if (!Timestamps.isAfter(newHorizon, horizon)) {
            return;
        }
        byte[] from = Versions.after(Versions.DELETED, horizon);
        byte[] to = Versions.after(Versions.DELETED, newHorizon);
        try (EngineCursor deletions = engine.scan(Space.HISTORY, from, to, false)) {
            while (deletions.next()) {
                byte[] key = Versions.keyOfHistoryKey(deletions.key());
                ByteBuffer version = newest(key);
                if (version != null
                        && Versions.isDeletion(version)
                        && !Timestamps.isAfter(Versions.timestamp(version), newHorizon)) {
                    batch.delete(Space.CURRENT, key);
                }
            }
        }
        batch.deleteRange(Space.HISTORY, from, to);
        batch.deleteRange(
                Space.HISTORY,
                Versions.after(Versions.REPLACED, horizon),
                Versions.after(Versions.REPLACED, newHorizon));
        shortcuts.expire(newHorizon);
        horizon = newHorizon;
    }

    private @Nullable ByteBuffer newest(byte[] key) {
        ByteBuffer version = written.get(ByteBuffer.wrap(key));
        if (version != null) {
            return version;
        }
        byte[] stored = engine.get(Space.CURRENT, key);
        return stored == null ? null : ByteBuffer.wrap(stored);
    }
}
