package org.ostraca.simulation.network;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.protocol.Messages;
import org.ostraca.link.Link;
import org.ostraca.link.MessageTypes;
import org.ostraca.link.Request;
import org.ostraca.link.RequestHandler;
import org.ostraca.simulation.kernel.SimulatedEnv;

/** A process's end of the link. Messages are encoded as on a real one, and carry the sender's clock. */
public final class SimulatedLink implements Link {
    private static final String CLOCK = "clock";
    private static final String REPLY = "reply";
    private static final String FAILURE = "failure";

    private final Network network;
    private final Machine machine;
    private final SimulatedEnv process;
    private final HybridClock clock;
    private final Tap tap;
    private final Map<String, Connection> connections = new HashMap<>();

    /** Hears of each request as it is sent. */
    public interface Tap {
        void sent(Machine from, Machine to, Request<?> request);
    }

    public SimulatedLink(Network network, Machine machine, HybridClock clock, Tap tap) {
        this.network = network;
        this.machine = machine;
        this.clock = clock;
        this.tap = tap;
        process = machine.process();
    }

    @Override
    public <R extends Record> CompletableFuture<R> call(String address, String group, Request<R> request) {
        Machine to = network.at(address);
        tap.sent(machine, to, request);
        return connections
                .computeIfAbsent(to.name(), first -> new Connection(network, machine, process, to))
                .call(stamped(Doc.doc().addAll(MessageTypes.encode(group, request))), request.repeatable())
                .thenApply(frame -> {
                    clock.observe(frame.getInt64(CLOCK).getValue());
                    if (frame.get(FAILURE) instanceof BsonDocument failure) {
                        throw OstracaException.fromDocument(failure);
                    }
                    return MessageTypes.decodeReply(request, frame.getDocument(REPLY));
                });
    }

    public void listen(RequestHandler handler) {
        machine.listen(frame -> {
            clock.observe(frame.getInt64(CLOCK).getValue());
            return Futures.attempt(() -> Messages.TYPES.answer(frame, handler))
                    .handle((reply, failure) -> stamped(
                            failure == null
                                    ? Doc.doc().add(REPLY, reply)
                                    : Doc.doc()
                                            .add(
                                                    FAILURE,
                                                    OstracaException.from(failure)
                                                            .toDocument())));
        });
    }

    private RawDocument stamped(Doc frame) {
        return RawDocument.of(frame.add(CLOCK, clock.latest()).build());
    }
}
