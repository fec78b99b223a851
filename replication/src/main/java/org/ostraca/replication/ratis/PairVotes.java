package org.ostraca.replication.ratis;

import java.util.function.Predicate;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;

/**
 * Makes the vote of a replica that is being rebuilt count in a group of two, which can have no leader without it. Ratis
 * ignores a vote that shows an empty log, but takes one that shows none. Nothing commits without both of a pair, so the
 * other has it all.
 */
record PairVotes(Predicate<RaftGroupId> isPair) implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        return next.startCall(
                new SimpleForwardingServerCall<Q, R>(call) {
                    @Override
                    @SuppressWarnings("unchecked") // The reply keeps its type.
                    public void sendMessage(R message) {
                        super.sendMessage(message instanceof RequestVoteReplyProto vote ? (R) counted(vote) : message);
                    }
                },
                headers);
    }

    private RequestVoteReplyProto counted(RequestVoteReplyProto vote) {
        return vote.getServerReply().getSuccess()
                        && vote.getLastEntry().getIndex() < 0
                        && isPair.test(RaftGroupId.valueOf(
                                vote.getServerReply().getRaftGroupId().getId()))
                ? vote.toBuilder().clearLastEntry().build()
                : vote;
    }
}
