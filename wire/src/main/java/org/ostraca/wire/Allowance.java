package org.ostraca.wire;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryContext;
import org.ostraca.base.time.Deadline;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Memory that a port's connections share. They get it in the order in which they ask. Safe on any thread. */
final class Allowance {
    /** Anything smaller is not counted: the number of connections bounds it. */
    static final int FREE_BYTES = 16 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(Allowance.class);

    /** How far memory that could not be asked for beforehand may go past the limit. */
    private static final int OVERDRAFT = 4;

    private final MemoryContext memory;
    private final Set<Share> waiting = new LinkedHashSet<>();
    private final Set<Share> held = new HashSet<>();

    /** One message's part. */
    final class Share {
        private final Channel channel;
        private final long bytes;
        private final Runnable onGrant;
        private final Deadline still = new Deadline(SystemEnv.INSTANCE, 0);
        private volatile boolean granted;
        private volatile boolean travelling = true;

        private Share(Channel channel, long bytes, Runnable onGrant) {
            this.channel = channel;
            this.bytes = bytes;
            this.onGrant = onGrant;
        }

        boolean isGranted() {
            return granted;
        }

        /** Some more of the message has crossed the connection. */
        void moved() {
            still.restart(0);
        }

        /** From now on it is the server's doing how long the memory is held. */
        void arrived() {
            travelling = false;
        }

        void release() {
            Allowance.this.release(this);
        }
    }

    Allowance(MemoryContext memory) {
        this.memory = memory;
    }

    boolean isSpent() {
        return memory.isSpent();
    }

    /** Unless the share is granted at once, the callback runs on the channel's loop when it is. */
    synchronized Share request(Channel channel, long bytes, Runnable onGrant) {
        Share share = new Share(channel, bytes, onGrant);
        if (waiting.isEmpty() && fits(share)) {
            grant(share);
        } else {
            waiting.add(share);
        }
        return share;
    }

    /** Returns true if it is within its limit. Otherwise the callback runs on the channel's loop once it is. */
    synchronized boolean hasRoomOr(Channel channel, Runnable onRoom) {
        return request(channel, 0, onRoom).granted;
    }

    /** Counts memory that is in use already. Far past the limit, the stillest connections make room. */
    synchronized Share charge(Channel channel, long bytes) {
        while (memory.used() + bytes > OVERDRAFT * memory.limit() && !held.isEmpty()) {
            evict(Collections.max(held, Comparator.comparingLong(share -> share.still.elapsedMillis())));
        }
        Share share = new Share(channel, bytes, () -> {});
        grant(share);
        return share;
    }

    /** While others wait, closes the connections on which a message has not moved for this long. */
    synchronized void evictStill(Duration patience) {
        if (!waiting.isEmpty()) {
            held.stream()
                    .filter(share -> share.travelling && share.still.elapsedMillis() > patience.toMillis())
                    .toList()
                    .forEach(this::evict);
        }
    }

    private void evict(Share share) {
        LOG.warn(
                "Closing the connection from {}: it holds {} bytes that other clients need, and has moved none for {} ms",
                share.channel.remoteAddress(),
                share.bytes,
                share.still.elapsedMillis());
        release(share);
        // Past any TLS handler, which would first wait for the client to read its farewell.
        share.channel.eventLoop().execute(() -> Optional.ofNullable(
                        share.channel.pipeline().firstContext())
                .ifPresent(ChannelHandlerContext::close));
    }

    /** A message above the limit goes alone. */
    private boolean fits(Share share) {
        return held.isEmpty() || memory.used() + share.bytes <= memory.limit();
    }

    private synchronized void grant(Share share) {
        memory.add(share.bytes);
        if (share.bytes > 0) {
            held.add(share);
        }
        share.moved();
        share.granted = true;
    }

    private synchronized void release(Share share) {
        waiting.remove(share);
        if (held.remove(share)) {
            memory.add(-share.bytes);
        }
        for (Iterator<Share> queue = waiting.iterator(); queue.hasNext(); ) {
            Share next = queue.next();
            if (!fits(next)) {
                return;
            }
            queue.remove();
            grant(next);
            next.channel.eventLoop().execute(next.onGrant);
        }
    }
}
