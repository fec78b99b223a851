package org.ostraca.wire;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one connection's commands in order, on its event loop. Reading stops only while a message waits for its turn or
 * for memory, and commands stop while replies are not being taken.
 */
final class Conversation extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Conversation.class);

    /** A command to run, and the id of the message that its reply answers. */
    private record Turn(Request request, ClientCommand command, int responseTo) {}

    private final Channel channel;
    private final ClientConnection connection;
    private final CommandHandler handler;
    private final Traffic traffic;
    private final Inbox inbox;
    private Inbox.@Nullable Message current;
    private @Nullable Turn repeat;
    private boolean awaitsReplies;
    private int lastReplyId;
    private boolean running;
    private boolean advancing;
    private boolean broken;

    Conversation(Channel channel, ClientConnection connection, CommandHandler handler, Traffic traffic) {
        this.channel = channel;
        this.connection = connection;
        this.handler = handler;
        this.traffic = traffic;
        inbox = new Inbox(size -> handler.refusal(connection, size), bytes -> traffic.requests()
                .request(channel, bytes, this::advance));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        if (broken) {
            bytes.release();
        } else {
            traffic.bytesIn().add(bytes.readableBytes());
            inbox.add(bytes);
            advance();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        advance();
    }

    /** Unacknowledged writes that arrived before the client left still run. */
    @Override
    public void channelInactive(ChannelHandlerContext context) {
        advance();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause.getCause() instanceof SSLException tls) {
            LOG.info("TLS with {} failed: {}", connection.remoteAddress(), tls.getMessage());
        } else if (cause instanceof IOException) {
            LOG.debug("Connection {} failed", connection.id(), cause);
        } else {
            LOG.error("Closing connection {}", connection.id(), cause);
        }
        channel.close();
    }

    /** Starts whatever may run now. Commands that finish at once come back here, and are left to the loop. */
    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            boolean started = true;
            while (started && !running && mayStart()) {
                started = startNext();
            }
        } finally {
            advancing = false;
        }
        if (!channel.isActive() && !running && !inbox.awaitsMemory()) {
            inbox.clear();
        }
        if (channel.config().isAutoRead() == inbox.hasUnread()) {
            channel.config().setAutoRead(!inbox.hasUnread());
        }
    }

    /** A message that is partly here goes on arriving whatever the replies do, or it would look stalled. */
    private boolean mayStart() {
        if (!channel.isActive() || inbox.holdsMemory()) {
            return true;
        }
        if (!channel.isWritable() || (repeat == null && !inbox.hasUnread())) {
            return false;
        }
        if (!awaitsReplies && traffic.replies().isSpent()) {
            awaitsReplies = !traffic.replies().hasRoomOr(channel, () -> {
                awaitsReplies = false;
                advance();
            });
        }
        return !awaitsReplies;
    }

    private boolean startNext() {
        Turn turn = repeat;
        repeat = null;
        if (turn != null && channel.isActive()) {
            running = true;
            // Through the loop's queue, so that an endless stream leaves time for other connections.
            channel.eventLoop().execute(() -> run(turn));
            return true;
        }
        Inbox.Message message = inbox.poll();
        if (message == null) {
            return false;
        }
        current = message;
        OstracaException refusal = message.refusal();
        if (refusal == null) {
            start(message.frame());
        } else {
            hangUp(message.frame(), refusal);
        }
        if (!running) {
            releaseRequest();
        }
        return true;
    }

    private void releaseRequest() {
        if (current != null) {
            current.release();
            current = null;
        }
    }

    private void start(Frame frame) {
        Request request;
        try {
            request = Request.open(frame);
        } catch (RuntimeException e) {
            hangUp(frame, e);
            return;
        }
        ClientCommand command;
        try {
            command = CommandParser.parse(request, connection);
        } catch (RuntimeException e) {
            answer(request, frame.requestId(), Reply.errorBody(e)).run();
            return;
        }
        running = true;
        run(new Turn(request, command, frame.requestId()));
    }

    private void hangUp(Frame frame, RuntimeException problem) {
        LOG.info(
                "Closing connection {} from {}: {}", connection.id(), connection.remoteAddress(), problem.getMessage());
        broken = true;
        inbox.clear();
        answer(Request.unopened(frame), frame.requestId(), Reply.errorBody(problem))
                .run();
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }

    private void run(Turn turn) {
        CompletableFuture<BsonDocument> outcome;
        try {
            outcome = handler.handle(turn.command());
        } catch (RuntimeException | StackOverflowError e) {
            outcome = failedFuture(e);
        }
        outcome.whenComplete((body, failure) -> {
            Runnable sending = prepare(turn, failure == null ? body : Reply.errorBody(failure));
            if (channel.eventLoop().inEventLoop()) {
                finish(sending);
            } else {
                channel.eventLoop().execute(() -> finish(sending));
            }
        });
    }

    private Runnable prepare(Turn turn, BsonDocument reply) {
        try {
            return answer(turn.request(), turn.responseTo(), reply);
        } catch (RuntimeException | Error e) {
            // A future would swallow this, and the client would wait for ever.
            return () -> channel.pipeline().fireExceptionCaught(e);
        }
    }

    private void finish(Runnable sending) {
        sending.run();
        running = false;
        releaseRequest();
        advance();
    }

    /**
     * Encodes a reply on the thread that made it, so that no documents pile up uncounted in the loop's queue. Returns what
     * sends it, which is for the loop.
     */
    private Runnable answer(Request request, int responseTo, BsonDocument body) {
        if (request.has(Frame.MORE_TO_COME) || !channel.isActive()) {
            return () -> {};
        }
        int id = ++lastReplyId;
        try {
            ClientCommand next = Exhaust.next(request, connection, body);
            Runnable sending = traffic.take(
                    channel, new Reply(request, id, responseTo, body, next != null).encode(channel.alloc()));
            return next == null
                    ? sending
                    : () -> {
                        repeat = new Turn(request, next, id);
                        sending.run();
                    };
        } catch (RuntimeException e) {
            return traffic.take(
                    channel, new Reply(request, id, responseTo, Reply.errorBody(e), false).encode(channel.alloc()));
        }
    }
}
