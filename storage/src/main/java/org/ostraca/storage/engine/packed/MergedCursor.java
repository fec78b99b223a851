package org.ostraca.storage.engine.packed;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** The loose entries of a range laid over its packed ones. Where there is no region, it only passes the loose ones on. */
final class MergedCursor implements EngineCursor {
    private final PackedEngine owner;
    private final EngineCursor loose;
    private final boolean reverse;

    /** The owner's, from before any of its cursors was opened. */
    private final long generation;

    private final long removals;

    private @Nullable PackCursor packed;
    private boolean merging;

    /** Kept from its start, since a region that is deleted meanwhile still has its deletions in this moment. */
    private List<byte[]> regions = List.of();

    private byte @Nullable [] looseKey;
    private boolean looseUsed;
    private boolean packedUsed;
    private boolean onLoose;

    MergedCursor(PackedEngine owner, byte[] from, byte[] to, boolean reverse) {
        this.owner = owner;
        this.reverse = reverse;
        generation = owner.generation();
        removals = owner.removals();
        loose = owner.inner.scan(Space.CURRENT, from, PackKeys.clamped(to), reverse);
        try {
            startPacks(from, to);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void startPacks(byte[] from, byte[] to) {
        looseUsed = true;
        packedUsed = false;
        onLoose = true;
        merging = owner.hasRegionIn(from, to);
        if (merging) {
            packed = packed != null ? packed : new PackCursor(owner.inner, reverse);
            regions = owner.regionsIn(from, to);
            packed.start(from, to);
        }
    }

    /** Whether no region has been deleted since it was opened. */
    boolean hasItsRegions() {
        return removals % 2 == 0 && removals == owner.removals();
    }

    /** Each of its cursors may or may not keep its moment, so they are sure to fit only while nothing has been packed. */
    @Override
    public boolean restart(byte[] from, byte[] to) {
        if (!loose.restart(from, PackKeys.clamped(to))) {
            return false;
        }
        startPacks(from, to);
        return merging ? generation % 2 == 0 && generation == owner.generation() : hasItsRegions();
    }

    @Override
    public boolean next() {
        if (!merging) {
            return loose.next();
        }
        PackCursor packs = requireNonNull(packed);
        do {
            if (looseUsed) {
                looseKey = loose.next() ? loose.key() : null;
            }
            if (packedUsed) {
                packs.advance();
            }
            byte[] packedKey = packs.key();
            if (looseKey == null && packedKey == null) {
                looseUsed = false;
                packedUsed = false;
                return false;
            }
            int order = looseKey == null
                    ? 1
                    : packedKey == null ? -1 : Arrays.compareUnsigned(looseKey, packedKey) * (reverse ? -1 : 1);
            onLoose = order <= 0;
            looseUsed = onLoose;
            packedUsed = order >= 0;
        } while (onLoose && isOnDeletion());
        return true;
    }

    private boolean isOnDeletion() {
        return loose.value().length == 0
                && regions.stream().anyMatch(prefix -> PackKeys.startsWith(loose.key(), prefix));
    }

    @Override
    public byte[] key() {
        return onLoose ? loose.key() : requireNonNull(requireNonNull(packed).key());
    }

    @Override
    public byte[] value() {
        return onLoose ? loose.value() : requireNonNull(packed).value();
    }

    @Override
    public void close() {
        try (loose) {
            if (packed != null) {
                packed.close();
            }
        }
    }
}
