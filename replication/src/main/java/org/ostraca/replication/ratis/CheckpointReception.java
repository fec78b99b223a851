package org.ostraca.replication.ratis;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.util.ProtoUtils;
import org.jspecify.annotations.Nullable;
import org.ostraca.replication.Surroundings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Paces the receiving of a checkpoint, which comes as a stream of chunks, and mends three flaws in how Ratis does it.
 *
 * <ul>
 *   <li>The sender notes a chunk only after sending it, and gives up if the reply comes sooner. So a chunk is held back
 *       until the next one, or the end of the stream, shows that the sender has noted it.
 *   <li>All streams of a group share one chunk counter and one digest, so the rest of a broken stream would spoil the
 *       next. It is dropped.
 *   <li>The files of a broken stream would stay on disk. They are deleted.
 * </ul>
 */
final class CheckpointReception implements ServerInterceptor {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointReception.class);
    private static final String METHOD =
            RaftServerProtocolServiceGrpc.getInstallSnapshotMethod().getFullMethodName();

    /** While clients are busy, the pause after a chunk is so many times the work of storing it. */
    private static final int PAUSE_PER_UNIT_OF_WORK = 4;
    /** The sender allows 3 s for each chunk. */
    private static final long MAX_PAUSE_NANOS = 1_000_000_000;

    private final Path directory;
    private final Surroundings surroundings;
    /** The groups whose last transfer broke off, as it does when the leader cannot keep its log for so long. The next one is not paced. */
    private final Set<RaftGroupId> late = ConcurrentHashMap.newKeySet();

    CheckpointReception(Path hostDirectory, Surroundings surroundings) {
        this.surroundings = surroundings;
        this.directory = hostDirectory;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (!call.getMethodDescriptor().getFullMethodName().equals(METHOD)) {
            return next.startCall(call, headers);
        }
        WatchedCall<Q, R> watched = new WatchedCall<>(call);
        return new Chunks<>(watched, next.startCall(watched, headers));
    }

    private static RaftGroupId groupOf(InstallSnapshotRequestProto chunk) {
        return ProtoUtils.toRaftGroupId(chunk.getServerRequest().getRaftGroupId());
    }

    private static final class WatchedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        private volatile boolean closed;

        WatchedCall(ServerCall<Q, R> call) {
            super(call);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            closed = true;
            super.close(status, trailers);
        }

        boolean isOpen() {
            return !closed && !isCancelled();
        }
    }

    /** gRPC calls a listener from one thread at a time. */
    private final class Chunks<Q> extends SimpleForwardingServerCallListener<Q> {
        private final WatchedCall<Q, ?> call;
        private @Nullable Q held;

        Chunks(WatchedCall<Q, ?> call, ServerCall.Listener<Q> ratis) {
            super(ratis);
            this.call = call;
        }

        @Override
        public void onMessage(Q chunk) {
            if (held == null) {
                // Ratis asks for the next chunk only when it is given one.
                call.request(1);
            }
            long start = System.nanoTime();
            passOn();
            held = chunk;
            if (surroundings.clientsAreBusy()
                    && chunk instanceof InstallSnapshotRequestProto request
                    && !late.contains(groupOf(request))) {
                LockSupport.parkNanos(Math.min(MAX_PAUSE_NANOS, (System.nanoTime() - start) * PAUSE_PER_UNIT_OF_WORK));
            }
        }

        @Override
        public void onHalfClose() {
            passOn();
            super.onHalfClose();
        }

        private void passOn() {
            if (held != null && call.isOpen()) {
                super.onMessage(held);
            }
        }

        @Override
        public void onCancel() {
            deleteRemains();
            super.onCancel();
        }

        @Override
        public void onComplete() {
            deleteRemains();
            super.onComplete();
        }

        private void deleteRemains() {
            if (held instanceof InstallSnapshotRequestProto last) {
                if (last.getSnapshotChunk().getDone()) {
                    late.remove(groupOf(last));
                } else {
                    late.add(groupOf(last));
                }
                try {
                    CheckpointStore.of(directory, groupOf(last))
                            .discardReceived(last.getSnapshotChunk().getRequestId());
                } catch (IOException e) {
                    LOG.warn("Cannot delete a partly received checkpoint; the next start will", e);
                }
            }
        }
    }
}
