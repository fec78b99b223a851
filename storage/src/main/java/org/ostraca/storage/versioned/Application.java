package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Turns one entry's mutations into an engine batch. What readers see then depends only on the entry and on what is stored. */
final class Application {
    private static final ByteBuffer NONE = ByteBuffer.allocate(0);
    private static final int MIN_READ_TOGETHER = 4;
    private static final int MAX_READ_TOGETHER = 128;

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

    private final ChangeLog changeLog;
    private final Deletions deletions = new Deletions(batch);

    /** The newest versions of the keys that the entry reads, its own among them.  */
    private final Map<HashedKey, ByteBuffer> known = new HashMap<>();

    private boolean readsVersions;

    /** The history's patches that this entry has written so far, which the engine does not have yet. */
    private final Map<HashedKey, byte[]> undos = new HashMap<>();

    private @Nullable Mutation lastWrite;
    private ByteBuffer lastReplaced = NONE;
    private @Nullable ByteBuffer lastPatch;
    private ImageChains.@Nullable Chain lastChain;
    private @Nullable Boolean hasLinks;

    Application(
            Engine engine,
            Shortcuts shortcuts,
            long time,
            long horizon,
            ChangeLog changeLog,
            VersionedStore.PlainListener listener) {
        this.changeLog = changeLog;
        this.log = changeLog.extent();
        this.engine = engine;
        this.shortcuts = shortcuts;
        this.time = time;
        this.horizon = horizon;
        this.listener = listener;
    }

    void addAll(ByteBuffer entry) {
        List<Mutation> steps = new ArrayList<>();
        List<byte[]> needed = new ArrayList<>();
        while (entry.hasRemaining()) {
            Mutation step = Mutation.readFrom(entry);
            steps.add(step);
            if (step.needsNewest()) {
                needed.add(step.key());
            }
            readsVersions |= step.needsNewest() || step.kind() == Mutation.Kind.EXPIRE;
        }
        readTogether(needed);
        for (Mutation step : steps) {
            add(step);
        }
        deletions.flush();
    }

    /** Neighbours share the engine's work. What it does not give at once is read when it is needed. */
    private void readTogether(List<byte[]> keys) {
        keys.sort(Arrays::compareUnsigned);
        for (int from = 0; from + MIN_READ_TOGETHER <= keys.size(); from += MAX_READ_TOGETHER) {
            List<byte[]> some = keys.subList(from, Math.min(keys.size(), from + MAX_READ_TOGETHER));
            List<byte @Nullable []> versions = engine.prefetch(Space.CURRENT, some);
            for (int i = 0; i < some.size(); i++) {
                byte[] version = versions.get(i);
                if (version != null) {
                    known.put(new HashedKey(some.get(i)), ByteBuffer.wrap(version));
                }
            }
        }
    }

    private void add(Mutation step) {
        switch (step.kind()) {
            case VERSION -> addVersion(step, step.fresh() ? null : newest(step.key()));
            case PATCH -> addPatched(step);
            case DELETE_KNOWN ->
                addVersion(
                        new Mutation(
                                Mutation.Kind.VERSION,
                                step.key(),
                                Versions.of(Versions.NOTHING, 0, 0, step.timestamp())),
                        Versions.value(step.value()));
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
            case TRIM -> log = changeLog.trim(batch, log, step.timestamp());
            case ERASE -> erase(step);
        }
    }

    private void erase(Mutation step) {
        hasLinks = hasLinks != null ? hasLinks : changeLog.chains.hasLinks();
        erase(step, key -> key);
        if (hasLinks) {
            erase(step, ImageChains::beside);
        }
    }

    private void erase(Mutation step, UnaryOperator<byte[]> place) {
        if (step.value().hasRemaining()) {
            batch.deleteRange(Space.HISTORY, place.apply(step.key()), place.apply(step.copyOfValue()));
        } else {
            batch.delete(Space.HISTORY, place.apply(step.key()));
        }
    }

    private void addToLog(Mutation step) {
        if (step.logged()) {
            Mutation write = requireNonNull(lastWrite);
            ByteBuffer image = lastPatch == null
                    ? write.value()
                    : changeLog.chains.add(batch, LogPosition.ofKey(step.key()), write, lastPatch, lastChain);
            log = ChangeLog.append(batch, log, step, write.key(), lastReplaced, image);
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
        lastPatch = Versions.isDeletion(version) ? null : step.value();
    }

    /** Returns the replaced version as the change log is to hold it. */
    private ByteBuffer keep(ByteBuffer previous, Mutation step) {
        byte[] key = Versions.historyKey(Versions.REPLACED, step.timestamp(), step.key());
        byte[] undo = Versions.asUndo(previous, step.value());
        long writtenAt = Versions.timestamp(previous);
        if (writtenAt != step.timestamp()) {
            boolean patched = undo != null && !shortcuts.isRead(writtenAt);
            if (patched) {
                undos.put(new HashedKey(key), undo);
            }
            batch.put(Space.HISTORY, key, List.of(patched ? ByteBuffer.wrap(undo) : previous));
            shortcuts.replaced(step.key(), writtenAt);
        } else {
            // A second write at one timestamp adds no history, or its chain would point at itself. But a patch loses
            // its base.
            byte[] first = undos.put(new HashedKey(key), Versions.NOTHING);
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
        lastPatch = null;
        lastChain = previous == null ? null : changeLog.chains.close(step.key(), previous);
        versionedKeys.add(step.key());
        if (Versions.isDeletion(step.value())) {
            deletions.add(step.key(), timestamp);
        } else {
            liveKeys.add(step.key());
        }
        batch.put(Space.CURRENT, step.key(), List.of(step.value()));
        if (readsVersions) {
            known.put(new HashedKey(step.key()), step.value());
        }
        time = Timestamps.max(time, timestamp);
    }

    private void expire(long newHorizon) {
        if (!Timestamps.isAfter(newHorizon, horizon)) {
            return;
        }
        try (EngineCursor records = Deletions.scan(engine, horizon, newHorizon)) {
            while (records.next()) {
                removeDeleted(Deletions.keysAt(records), newHorizon);
            }
        }
        batch.deleteRange(
                Space.HISTORY, Versions.after(Versions.DELETED, horizon), Versions.after(Versions.DELETED, newHorizon));
        batch.deleteRange(
                Space.HISTORY,
                Versions.after(Versions.REPLACED, horizon),
                Versions.after(Versions.REPLACED, newHorizon));
        shortcuts.expire(newHorizon);
        horizon = newHorizon;
    }

    private void removeDeleted(List<byte[]> keys, long upTo) {
        List<byte @Nullable []> stored = engine.prefetch(Space.CURRENT, keys);
        for (int i = 0; i < keys.size(); i++) {
            byte[] key = keys.get(i);
            ByteBuffer version =
                    stored.get(i) == null || known.containsKey(new HashedKey(key)) ? newest(key) : wrap(stored.get(i));
            if (version != null
                    && Versions.isDeletion(version)
                    && !Timestamps.isAfter(Versions.timestamp(version), upTo)) {
                batch.delete(Space.CURRENT, key);
            }
        }
    }

    private static @Nullable ByteBuffer wrap(byte @Nullable [] version) {
        return version == null ? null : ByteBuffer.wrap(version);
    }

    private @Nullable ByteBuffer newest(byte[] key) {
        ByteBuffer version = known.get(new HashedKey(key));
        return version != null ? version : wrap(engine.get(Space.CURRENT, key));
    }
}
