package org.ostraca.link;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;

/** A link and a server on the loopback interface. */
@Timeout(60)
public class NetworkLinkTest {
    private static final OstracaException DUPLICATE =
            ErrorCode.DUPLICATE_KEY.error("Taken: ключ").with("keyValue", BsonDocument.parse("{a: [1, 'b']}"));

    public sealed interface Probe<R extends Record> extends Request<R> {}

    public record Echo(byte[] bytes) implements Probe<Echoed> {}

    /** Answered when the test says so. */
    public record Hold() implements Probe<Echoed> {}

    public record Fail(Failure how) implements Probe<Unwritable> {}

    public record Unknown() implements Request<Echoed> {}

    public record Echoed(String group, byte[] bytes) {}

    public record Unwritable(BsonDocument document) {}

    public enum Failure {
        THROW,
        FAILED_FUTURE,
        BUG,
        UNWRITABLE_REPLY
    }

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
    private final HybridClock callerClock = new HybridClock(SystemEnv.INSTANCE);
    private final HybridClock serverClock = new HybridClock(SystemEnv.INSTANCE);
    private final NetworkLink link = new NetworkLink(loops, callerClock, null);
    private final BlockingQueue<CompletableFuture<Echoed>> held = new LinkedBlockingQueue<>();
    private InetSocketAddress address;
    private LinkServer server;

    @BeforeEach
    void start() throws IOException {
        try (ServerSocket probe = listen()) {
            address = (InetSocketAddress) probe.getLocalSocketAddress();
        }
        server = newServer();
    }

    @AfterEach
    void stop() {
        link.close();
        server.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    @Test
    void aNodeThatWasNotMeantTakesNoRequest() {
        OstracaException error = assertFails(
                link.call("localhost:" + address.getPort(), "shard-1", new Hold()), ErrorCode.HOST_NOT_FOUND);

        assertThat(error).hasMessageContaining("the node 127.0.0.1:" + address.getPort() + " answers there");
        assertThat(held).isEmpty();
    }

    @Test
    void aLargeRequestAndItsReplyArriveWhole() {
        byte[] bytes = new byte[20 << 20];
        new Random(1).nextBytes(bytes);
        Echoed reply = call(new Echo(bytes)).join();
        assertThat(reply.group()).isEqualTo("shard-1");
        assertThat(reply.bytes()).isEqualTo(bytes);
    }

    @Test
    void repliesFindTheirCallsInAnyOrder() throws InterruptedException {
        CompletableFuture<Echoed> slow = call(new Hold());
        CompletableFuture<Echoed> answer = held.take();
        List<CompletableFuture<Echoed>> quick = IntStream.range(0, 100)
                .mapToObj(i -> call(new Echo(new byte[] {(byte) i})))
                .toList();
        IntStream.range(0, 100)
                .forEach(i -> assertThat(quick.get(i).join().bytes()).containsExactly(i));
        assertThat(slow).isNotDone();
        answer.complete(new Echoed("late", null));
        assertThat(slow.join().group()).isEqualTo("late");
    }

    @Test
    void anErrorKeepsItsCodeMessageAndDetails() {
        for (Failure how : List.of(Failure.THROW, Failure.FAILED_FUTURE)) {
            assertThat(errorOf(call(new Fail(how))).toDocument()).isEqualTo(DUPLICATE.toDocument());
        }
    }

    @Test
    void aBugOrAnUnknownRequestFailsThatCallAlone() throws InterruptedException {
        CompletableFuture<Echoed> bystander = call(new Hold());
        assertThat(assertFails(call(new Fail(Failure.BUG)), ErrorCode.INTERNAL_ERROR))
                .hasMessageContaining("a bug");
        assertThat(assertFails(call(new Unknown()), ErrorCode.PROTOCOL_ERROR)).hasMessageContaining("Unknown");
        held.take().complete(new Echoed("unharmed", null));
        assertThat(bystander.join().group()).isEqualTo("unharmed");
    }

    @Test
    void aReplyThatCannotBeWrittenDoesNotLeaveItsCallerWaiting() {
        assertFails(call(new Fail(Failure.UNWRITABLE_REPLY)), ErrorCode.BAD_VALUE);
    }

    @Test
    void clocksTravelBothWays() throws InterruptedException {
        long ahead = callerClock.next() + 100 * HybridClock.ONE_SECOND;
        callerClock.observe(ahead);
        CompletableFuture<Echoed> reply = call(new Hold());
        CompletableFuture<Echoed> answer = held.take();
        assertThat(serverClock.latest()).isGreaterThanOrEqualTo(ahead);

        serverClock.observe(ahead + HybridClock.ONE_SECOND);
        answer.complete(new Echoed("", null));
        reply.join();
        assertThat(callerClock.latest()).isGreaterThanOrEqualTo(ahead + HybridClock.ONE_SECOND);
    }

    @Test
    void aLostConnectionSaysWhetherTheRequestMayHaveArrivedAndIsMadeAgain() throws InterruptedException {
        CompletableFuture<Echoed> arrived = call(new Hold());
        held.take();
        server.close();
        assertFails(arrived, ErrorCode.HOST_UNREACHABLE);
        assertFails(call(new Hold()), ErrorCode.HOST_NOT_FOUND);

        server = newServer();
        assertThat(call(new Echo(new byte[] {7})).join().bytes()).containsExactly(7);
        assertThat(held).isEmpty();
    }

    @Test
    void aSilentPeerIsGivenUpWhileASlowOneIsAwaited() throws IOException, InterruptedException {
        CompletableFuture<Echoed> slow = call(new Hold());
        CompletableFuture<Echoed> answer = held.take();
        try (ServerSocket silent = listen()) {
            assertFails(
                    link.call("127.0.0.1:" + silent.getLocalPort(), "shard-1", new Hold()), ErrorCode.HOST_UNREACHABLE);
        }
        answer.complete(new Echoed("slow", null));
        assertThat(slow.join().group()).isEqualTo("slow");
    }

    @Test
    void aClientOfAnotherProtocolIsTurnedAway() throws IOException {
        try (Socket stranger = new Socket(address.getAddress(), address.getPort())) {
            stranger.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII));
            assertThat(stranger.getInputStream().read()).isEqualTo(-1);
        }
        assertThat(call(new Echo(new byte[] {7})).join().bytes()).containsExactly(7);
    }

    @Test
    void aPortInUseIsABindException() {
        assertThatThrownBy(this::newServer).isInstanceOf(BindException.class);
    }

    private static ServerSocket listen() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
    }

    private LinkServer newServer() {
        return new LinkServer(
                loops,
                address,
                "127.0.0.1:" + address.getPort(),
                serverClock,
                null,
                new MessageTypes(Probe.class),
                MemoryTree.of(() -> null),
                this::handle);
    }

    private CompletableFuture<? extends Record> handle(String group, Request<?> request) {
        if (request instanceof Echo echo) {
            return completedFuture(new Echoed(group, echo.bytes()));
        }
        if (request instanceof Fail fail) {
            return switch (fail.how()) {
                case THROW -> throw DUPLICATE;
                case FAILED_FUTURE -> failedFuture(DUPLICATE);
                case BUG -> throw new IllegalStateException("a bug");
                case UNWRITABLE_REPLY -> completedFuture(new Unwritable(new BsonDocument("a\0b", new BsonInt32(1))));
            };
        }
        CompletableFuture<Echoed> answer = new CompletableFuture<>();
        held.add(answer);
        return answer;
    }

    private <R extends Record> CompletableFuture<R> call(Request<R> request) {
        return link.call("127.0.0.1:" + address.getPort(), "shard-1", request);
    }

    private static OstracaException assertFails(CompletableFuture<?> call, Coded expected) {
        OstracaException error = errorOf(call);
        assertThat(error.code()).as(error.getMessage()).isEqualTo(expected.code());
        return error;
    }

    private static OstracaException errorOf(CompletableFuture<?> call) {
        Throwable failure = SystemEnv.INSTANCE.await(call.handle((reply, thrown) -> thrown));
        assertThat(failure).isNotNull();
        return OstracaException.from(failure);
    }
}
