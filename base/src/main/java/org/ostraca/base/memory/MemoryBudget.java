package org.ostraca.base.memory;

import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;

/** Counts what one blocking stage or accumulator holds, and refuses past the limit. */
public final class MemoryBudget {
    public static final long LIMIT_BYTES = 100L * 1024 * 1024;
    private static final int VALUE_OVERHEAD_BYTES = 16;

    private final String owner;
    private final Coded exceeded;
    private long usedBytes;

    public MemoryBudget(String owner) {
        this(owner, ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED);
    }

    public MemoryBudget(String owner, Coded exceeded) {
        this.owner = owner;
        this.exceeded = exceeded;
    }

    /** A negative count gives memory back. */
    public void add(long bytes) {
        usedBytes += bytes;
        if (usedBytes > LIMIT_BYTES) {
            throw exceeded.error(
                    owner + " needs more than " + LIMIT_BYTES + " bytes of memory: filter or project before it");
        }
    }

    public long usedBytes() {
        return usedBytes;
    }

    /** An estimate of the bytes that a value occupies. */
    public static long sizeOf(@Nullable BsonValue value) {
        long bytes = VALUE_OVERHEAD_BYTES;
        if (value instanceof RawDocument raw) {
            bytes += raw.byteLength();
        } else if (value instanceof BsonDocument document) {
            for (Map.Entry<String, BsonValue> field : document.entrySet()) {
                bytes += field.getKey().length() + sizeOf(field.getValue());
            }
        } else if (value instanceof BsonArray array) {
            for (BsonValue element : array) {
                bytes += sizeOf(element);
            }
        } else if (value instanceof BsonString string) {
            bytes += string.getValue().length();
        } else if (value instanceof BsonBinary binary) {
            bytes += binary.getData().length;
        }
        return bytes;
    }
}
