package org.ostraca.wire;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.xerial.snappy.Snappy;

/** The compressors of OP_COMPRESSED. */
public enum Compression {
    NOOP(0),
    SNAPPY(1),
    ZLIB(2),
    ZSTD(3);

    private final int id;

    Compression(int id) {
        this.id = id;
    }

    /** Of the names in a handshake's {@code compression}, those that this server has, in the client's order. */
    public static BsonArray negotiate(BsonArray offered) {
        List<BsonString> names = Stream.of(values())
                .map(compression -> new BsonString(compression.name().toLowerCase(Locale.ROOT)))
                .toList();
        return new BsonArray(offered.stream().filter(names::contains).distinct().toList());
    }

    static Compression byId(int id) {
        for (Compression compression : values()) {
            if (compression.id == id) {
                return compression;
            }
        }
        throw ErrorCode.PROTOCOL_ERROR.error("There is no compressor " + id + "; use snappy, zlib or zstd");
    }

    int id() {
        return id;
    }

    byte[] compress(byte[] plain) throws IOException {
        return switch (this) {
            case NOOP -> plain;
            case SNAPPY -> Snappy.compress(plain);
            case ZLIB -> deflate(plain);
            case ZSTD -> Zstd.compress(plain);
        };
    }

    private static byte[] deflate(byte[] plain) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(compressed)) {
            out.write(plain);
        }
        return compressed.toByteArray();
    }

    /** Fills {@code out} from {@code start} to its end, which must be exactly what the input holds. */
    void decompress(byte[] in, byte[] out, int start) {
        int size = out.length - start;
        try {
            boolean exact =
                    switch (this) {
                        case NOOP -> read(new ByteArrayInputStream(in), out, start);
                        case ZLIB -> read(new InflaterInputStream(new ByteArrayInputStream(in)), out, start);
                        // Snappy writes as much as its input says, whatever the array's size.
                        case SNAPPY ->
                            Snappy.uncompressedLength(in) == size
                                    && Snappy.uncompress(in, 0, in.length, out, start) == size;
                        case ZSTD -> Zstd.decompressByteArray(out, start, size, in, 0, in.length) == size;
                    };
            if (!exact) {
                throw ErrorCode.PROTOCOL_ERROR.error("The message does not decompress to its stated size of " + size);
            }
        } catch (IOException | ZstdException e) {
            throw ErrorCode.PROTOCOL_ERROR.error("The message cannot be decompressed: " + e.getMessage());
        }
    }

    private static boolean read(InputStream source, byte[] out, int start) throws IOException {
        try (source) {
            return source.readNBytes(out, start, out.length - start) == out.length - start && source.read() < 0;
        }
    }
}
