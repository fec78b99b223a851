package org.ostraca.shard.scan;

/** What one stage of a scan has done. Its time is taken only for {@code explain}. */
final class ScanCounts {
    long keys;
    long seeks;
    long documents;
    long bytes;
    long returned;
    long nanos;
}
