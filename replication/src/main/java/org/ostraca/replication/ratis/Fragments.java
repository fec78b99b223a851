package org.ostraca.replication.ratis;

import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.ostraca.replication.lease.Fragment;

/** Fragments as Ratis's bytes. Both ways share the data, so a leader applies its entries without a copy. */
final class Fragments {
    private Fragments() {}

    static ByteString encode(Fragment fragment) {
        return UnsafeByteOperations.unsafeWrap(fragment.header())
                .concat(UnsafeByteOperations.unsafeWrap(fragment.data()));
    }

    static Fragment decode(ByteString entry) {
        int split = Math.min(Fragment.HEADER_BYTES, entry.size());
        return Fragment.decode(
                entry.substring(0, split).asReadOnlyByteBuffer(),
                entry.substring(split).asReadOnlyByteBuffer());
    }
}
