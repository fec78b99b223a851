package org.ostraca.storage.engine.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.storage.engine.StoreFiles;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.Filter;
import org.rocksdb.FlushOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Logger;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.TablePropertiesCollectorFactory;
import org.rocksdb.WriteBufferManager;
import org.slf4j.LoggerFactory;

/** The native library, and the options and memory that all engines of the process share for as long as it runs. */
final class RocksSettings {
    private static final long MEGABYTE = 1024 * 1024;

    /** Write buffers are charged to the cache, so this bounds both. {@code --memory} leaves it half the heap's size. */
    private static final long CACHE_BYTES = MemoryTree.ENGINE_BYTES;

    private static final long ALL_WRITE_BUFFERS_BYTES = Math.min(256 * MEGABYTE, CACHE_BYTES / 2);
    /** Every insert looks for its key in each of a dozen tables, and a false positive reads a block. */
    private static final int BLOOM_BITS_PER_KEY = 14;

    /** A lookup in a block steps over up to so many entries, and each is a miss in the processor's cache. */
    private static final int KEYS_PER_RESTART = 4;

    private static final int MIN_BLOB_BYTES = 512;
    private static final int TABLES_PER_COMPACTION = 8;
    private static final long FIRST_LEVEL_BYTES = 512 * MEGABYTE;

    /** Every read checks the range deletions of a write buffer, so one with more is flushed. */
    private static final int MAX_BUFFERED_RANGE_DELETIONS = 256;

    private static final int DELETION_WINDOW_KEYS = 16_384;

    private static final int MIN_BACKGROUND_JOBS = 2;

    private static @Nullable RocksSettings shared;

    final FlushOptions flushNow = new FlushOptions().setWaitForFlush(true).setAllowWriteStall(true);

    final FlushOptions flushSoon = new FlushOptions().setWaitForFlush(false).setAllowWriteStall(true);
    final ReadOptions boundedRead = new ReadOptions().setValueSizeSoftLimit(MEGABYTE / 2);

    private final Cache cache = new LRUCache(CACHE_BYTES);
    private final WriteBufferManager writeBuffers = new WriteBufferManager(ALL_WRITE_BUFFERS_BYTES, cache);
    private final Filter bloomFilter = new BloomFilter(BLOOM_BITS_PER_KEY);
    private final Logger log = new ErrorLog();

    /** In the order of {@link Space}. */
    final List<ColumnFamilyDescriptor> families = List.of(
            new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, current()),
            new ColumnFamilyDescriptor("history".getBytes(UTF_8), history()));

    private RocksSettings() {}

    static synchronized RocksSettings shared() throws IOException {
        if (shared == null) {
            loadLibrary();
            shared = new RocksSettings();
        }
        return shared;
    }

    /** RocksDB deletes its unpacked library only at a clean exit. Once loaded, the file is not needed. */
    private static void loadLibrary() throws IOException {
        Path unpacked = Files.createTempDirectory("ostraca-rocksdb");
        try {
            NativeLibraryLoader.getInstance().loadLibrary(unpacked.toString());
            RocksDB.loadLibrary();
        } finally {
            StoreFiles.delete(unpacked);
        }
    }

    /** A new table is soon compacted or deleted, so only compaction compresses. */
    private ColumnFamilyOptions family() {
        return compactingOnDeletions()
                .setCompressionPerLevel(List.of(CompressionType.NO_COMPRESSION, CompressionType.LZ4_COMPRESSION))
                .setMaxWriteBufferNumber(4)
                .setMemtableMaxRangeDeletions(MAX_BUFFERED_RANGE_DELETIONS)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(cache)
                        .setBlockSize(8 * 1024)
                        .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash)
                        .setBlockRestartInterval(KEYS_PER_RESTART)
                        .setFilterPolicy(bloomFilter));
    }

    /** Hashed keys make every new table overlap all others, so each compaction of them rewrites a whole level. */
    private ColumnFamilyOptions current() {
        return family().setMemtableWholeKeyFiltering(true)
                .setMemtablePrefixBloomSizeRatio(0.02)
                .setLevel0FileNumCompactionTrigger(TABLES_PER_COMPACTION)
                .setMaxBytesForLevelBase(FIRST_LEVEL_BYTES);
    }

    /** History is written in order and soon deleted, so its larger values lie in files that no compaction copies. */
    private ColumnFamilyOptions history() {
        return family().setEnableBlobFiles(true).setMinBlobSize(MIN_BLOB_BYTES);
    }

    /** A scan walks over deleted keys until they are compacted, so a table with a long run of them is at once. */
    private static ColumnFamilyOptions compactingOnDeletions() {
        try (Options options = new Options();
                TablePropertiesCollectorFactory collector =
                        TablePropertiesCollectorFactory.NewCompactOnDeletionCollectorFactory(
                                DELETION_WINDOW_KEYS, DELETION_WINDOW_KEYS * 9 / 10, 0)) {
            options.setTablePropertiesCollectorFactory(List.of(collector));
            return new ColumnFamilyOptions(options);
        }
    }

    DBOptions database(boolean create) {
        DBOptions options = new DBOptions()
                .setCreateIfMissing(create)
                .setCreateMissingColumnFamilies(create)
                .setAtomicFlush(true)
                // All stores of the process share these threads.
                .setMaxBackgroundJobs(
                        Math.max(MIN_BACKGROUND_JOBS, Runtime.getRuntime().availableProcessors()))
                .setWriteBufferManager(writeBuffers)
                .setAllowFAllocate(false)
                // One thread writes to a store.
                .setAllowConcurrentMemtableWrite(false)
                // A sync of the log would otherwise wait for the disk to take a whole table.
                .setBytesPerSync(MEGABYTE)
                .setMaxFileOpeningThreads(2)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0);
        options.setLogger(log);
        return options;
    }

    /** Takes the place of RocksDB's log files, which it would write even into a store that it refuses. */
    private static final class ErrorLog extends Logger {
        ErrorLog() {
            super(InfoLogLevel.ERROR_LEVEL);
        }

        @Override
        protected void log(InfoLogLevel level, String message) {
            if (level != InfoLogLevel.HEADER_LEVEL) {
                LoggerFactory.getLogger(RocksEngine.class).error("RocksDB: {}", message);
            }
        }
    }
}
