package org.ostraca.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.bson.BsonValidator;

/** Sends hand-made messages over a socket. */
final class TestClient implements AutoCloseable {
    record Received(int id, int responseTo, int operation, int flags, int compressor, BsonDocument body) {
        int code() {
            return body.getInt32("code").getValue();
        }
    }

    static final int REQUEST_ID = 77;

    private final Socket socket;
    private final DataInputStream in;

    TestClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(20_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    static byte[] join(byte[]... parts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Stream.of(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    static byte[] int32(int value) {
        return ByteBuffer.allocate(4)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(value)
                .array();
    }

    static byte[] bson(String json) {
        return BsonOutput.encode(BsonDocument.parse(json));
    }

    static byte[] body(byte[] document) {
        return join(new byte[] {0}, document);
    }

    static byte[] body(String json) {
        return body(bson(json));
    }

    static byte[] sequence(String name, byte[]... documents) {
        byte[] content = join((name + "\0").getBytes(UTF_8), join(documents));
        return join(new byte[] {1}, int32(content.length + 4), content);
    }

    static byte[] frame(int operation, byte[]... parts) {
        byte[] payload = join(parts);
        return join(int32(16 + payload.length), int32(REQUEST_ID), int32(0), int32(operation), payload);
    }

    static byte[] message(int flags, byte[]... sections) {
        return frame(2013, int32(flags), join(sections));
    }

    static byte[] checksummed(byte[] section) {
        byte[] message = message(1, section, int32(0));
        return join(Arrays.copyOf(message, message.length - 4), int32(checksum(message)));
    }

    private static int checksum(byte[] message) {
        CRC32C checksum = new CRC32C();
        checksum.update(message, 0, message.length - 4);
        return (int) checksum.getValue();
    }

    static byte[] query(String namespace, String json) {
        return frame(2004, int32(0), (namespace + "\0").getBytes(UTF_8), int32(0), int32(-1), bson(json));
    }

    static byte[] compressed(Compression compression, byte[] message, int sizeError) throws IOException {
        byte[] payload = Arrays.copyOfRange(message, 16, message.length);
        return frame(
                2012,
                Arrays.copyOfRange(message, 12, 16),
                int32(payload.length + sizeError),
                new byte[] {(byte) compression.id()},
                compression.compress(payload));
    }

    void send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    Received ask(byte[] bytes) throws IOException {
        send(bytes);
        return receive();
    }

    Received receive() throws IOException {
        int length = Integer.reverseBytes(in.readInt());
        Frame frame = new Frame(join(int32(length), in.readNBytes(length - 4)));
        int compressor = frame.operation() == 2012 ? frame.bytes()[24] : -1;
        if (compressor >= 0) {
            byte[] plain = new byte[frame.int32(20)];
            Compression.byId(compressor).decompress(Arrays.copyOfRange(frame.bytes(), 25, length), plain, 0);
            byte[] ids = Arrays.copyOfRange(frame.bytes(), 4, 12);
            frame = new Frame(join(int32(16 + plain.length), ids, int32(frame.int32(16)), plain));
        }
        byte[] bytes = frame.bytes();
        if (frame.operation() == 2013 && (frame.int32(16) & 1) != 0) {
            assertThat(frame.int32(bytes.length - 4)).isEqualTo(checksum(bytes));
        }
        BsonDocument body = BsonValidator.validate(bytes, frame.operation() == 1 ? 36 : 21, bytes.length);
        return new Received(frame.requestId(), frame.int32(8), frame.operation(), frame.int32(16), compressor, body);
    }

    boolean isClosedByServer() throws IOException {
        return in.read() < 0;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
