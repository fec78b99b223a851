package org.ostraca.replication.ratis;

import java.io.InputStream;
import java.util.function.ToLongFunction;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.jspecify.annotations.Nullable;
import org.ostraca.replication.Generations;

/**
 * Refuses Raft messages that are meant for another node. Ratis does not look at the addressee, so a node that lost its
 * disk would answer for the member that it replaces at the same address, and count in majorities as that one too.
 * It also refuses those from another of the {@link Generations}, whose leader could overwrite the log.
 */
final class AddresseeCheck implements ServerInterceptor {
    private final String nodeId;
    private final ToLongFunction<RaftGroupId> terms;

    /** The function gives the term of this node's replica, or zero. */
    AddresseeCheck(String nodeId, ToLongFunction<RaftGroupId> terms) {
        this.terms = terms;
        this.nodeId = nodeId;
    }

    /** A request for a vote in no group. Only the node that it names answers it without an error. */
    static RequestVoteRequestProto rollCall(RaftPeerId peer) {
        return RequestVoteRequestProto.newBuilder()
                .setServerRequest(RaftRpcRequestProto.newBuilder().setReplyId(peer.toByteString()))
                .build();
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            private boolean closed;

            @Override
            public void onMessage(Q message) {
                if (closed) {
                    return;
                }
                RaftRpcRequestProto header = headerOf(message);
                if (header != null && !header.getReplyId().toStringUtf8().equals(nodeId)) {
                    close(Status.UNAVAILABLE.withDescription("This is the node " + nodeId));
                } else if (header != null && !header.hasRaftGroupId()) {
                    call.sendHeaders(new Metadata());
                    // The empty reply, in the type that this call has.
                    call.sendMessage(call.getMethodDescriptor().parseResponse(InputStream.nullInputStream()));
                    close(Status.OK);
                } else if (header != null
                        && !Generations.mayTalk(
                                terms.applyAsLong(RaftGroupId.valueOf(
                                        header.getRaftGroupId().getId())),
                                termOf(message))) {
                    close(Status.UNAVAILABLE.withDescription("One of the two replicas is from before a recovery"));
                } else {
                    super.onMessage(message);
                }
            }

            private void close(Status status) {
                closed = true;
                call.close(status, new Metadata());
            }

            @Override
            public void onHalfClose() {
                if (!closed) {
                    super.onHalfClose();
                }
            }
        };
    }

    private static long termOf(Object message) {
        if (message instanceof AppendEntriesRequestProto append) {
            return append.getLeaderTerm();
        }
        if (message instanceof InstallSnapshotRequestProto chunk) {
            return chunk.getLeaderTerm();
        }
        return message instanceof RequestVoteRequestProto vote
                ? vote.getCandidateTerm()
                : ((StartLeaderElectionRequestProto) message)
                        .getLeaderLastEntry()
                        .getTerm();
    }

    private static @Nullable RaftRpcRequestProto headerOf(Object message) {
        if (message instanceof AppendEntriesRequestProto append) {
            return append.getServerRequest();
        }
        if (message instanceof InstallSnapshotRequestProto chunk) {
            return chunk.getServerRequest();
        }
        if (message instanceof RequestVoteRequestProto vote) {
            return vote.getServerRequest();
        }
        return message instanceof StartLeaderElectionRequestProto election ? election.getServerRequest() : null;
    }
}
