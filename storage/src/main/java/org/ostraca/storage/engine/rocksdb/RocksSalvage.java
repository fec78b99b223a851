package org.ostraca.storage.engine.rocksdb;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;
import org.ostraca.storage.engine.packed.PackKeys;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/** Reads a store around its damaged blocks. */
public final class RocksSalvage {
    private static final int BATCH_BYTES = 4 * 1024 * 1024;

    /** The search for the end of a damaged block looks at this much of a key. */
    private static final int KEY_BYTES = 64;

    private static final BigInteger LAST_KEY =
            BigInteger.ONE.shiftLeft(8 * KEY_BYTES).subtract(BigInteger.ONE);

    private RocksSalvage() {}

    /**
     * Copies the current space of a closed store, or of its checkpoint if the store does not open. It changes neither.
     *
     * @return the ranges that could not be read. Nothing in them is copied, since an older table may hold a stale value
     */
    public static List<KeyRange> copyReadable(Path store, @Nullable Path checkpoint, Engine target) throws IOException {
        RocksSettings settings = RocksSettings.shared();
        List<Path> sources = new ArrayList<>(List.of(store.resolve(RocksEngine.LIVE)));
        if (checkpoint != null) {
            sources.add(checkpoint);
        }
        String reason = "";
        for (Path source : sources) {
            // These options have a block cache of their own, so that all is read from the files.
            try (DBOptions options = settings.database(false);
                    ColumnFamilyOptions current = new ColumnFamilyOptions();
                    RocksDB database = RocksDB.openReadOnly(
                            options,
                            source.toString(),
                            List.of(new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, current)),
                            new ArrayList<>())) {
                return copy(database, target);
            } catch (RocksDBException e) {
                reason = String.valueOf(e.getMessage());
            }
        }
        throw new IOException("Too little of the store in " + store + " is left to go on with: " + reason);
    }

    private static List<KeyRange> copy(RocksDB database, Engine target) {
        List<KeyRange> lost = new ArrayList<>();
        byte[] from = {};
        while (true) {
            try (RocksIterator entries = database.newIterator()) {
                EngineBatch batch = new EngineBatch();
                long bytes = 0;
                for (entries.seek(from); entries.isValid() && bytes < BATCH_BYTES; entries.next()) {
                    byte[] key = entries.key();
                    byte[] value = entries.value();
                    batch.put(Space.CURRENT, key, value);
                    bytes += (long) key.length + value.length;
                    from = Arrays.copyOf(key, key.length + 1);
                }
                target.write(batch);
                if (entries.isValid()) {
                    continue;
                }
                if (isSound(entries)) {
                    return lost;
                }
            }
            byte[] next = nextReadable(database, from);
            lost.add(PackKeys.behind(new KeyRange(Space.CURRENT, from, next == null ? keyOf(LAST_KEY) : next)));
            if (next == null) {
                return lost;
            }
            from = next;
        }
    }

    /** No key in a damaged block is known, so this doubles its step until a seek works, and then bisects. */
    private static byte @Nullable [] nextReadable(RocksDB database, byte[] from) {
        BigInteger bad = new BigInteger(1, Arrays.copyOf(from, KEY_BYTES));
        BigInteger good = bad.add(BigInteger.ONE).min(LAST_KEY);
        for (BigInteger step = BigInteger.ONE; !canSeek(database, good); step = step.shiftLeft(1)) {
            if (good.equals(LAST_KEY)) {
                return null;
            }
            bad = good;
            good = good.add(step).min(LAST_KEY);
        }
        while (good.subtract(bad).compareTo(BigInteger.ONE) > 0) {
            BigInteger middle = good.add(bad).shiftRight(1);
            if (canSeek(database, middle)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
        return keyOf(good);
    }

    private static boolean canSeek(RocksDB database, BigInteger key) {
        try (RocksIterator entries = database.newIterator()) {
            entries.seek(keyOf(key));
            return isSound(entries);
        }
    }

    private static boolean isSound(RocksIterator entries) {
        try {
            entries.status();
            return true;
        } catch (RocksDBException e) {
            return false;
        }
    }

    private static byte[] keyOf(BigInteger number) {
        byte[] signed = number.setBit(8 * KEY_BYTES).toByteArray();
        return Arrays.copyOfRange(signed, signed.length - KEY_BYTES, signed.length);
    }
}
