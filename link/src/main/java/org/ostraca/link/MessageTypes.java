package org.ostraca.link;

import java.lang.reflect.ParameterizedType;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;

/** The requests that a process accepts, by name. Nothing else is ever built from the network's bytes. */
public final class MessageTypes {
    private static final ClassValue<Class<?>> REPLY_TYPES = new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> request) {
            return (Class<?>) ((ParameterizedType) request.getGenericInterfaces()[0]).getActualTypeArguments()[0];
        }
    };

    private final Map<String, Class<?>> requests = new HashMap<>();

    /** Each family is a sealed interface whose records implement it first, with their reply as its type argument. */
    public MessageTypes(Class<?>... families) {
        for (Class<?> family : families) {
            for (Class<?> request : family.getPermittedSubclasses()) {
                if (requests.put(request.getSimpleName(), request) != null) {
                    throw new IllegalArgumentException("Two requests are named " + request.getSimpleName());
                }
            }
        }
    }

    @SuppressWarnings("unchecked") // the class is read from the declaration of R itself
    static <R extends Record> Class<R> replyType(Request<R> request) {
        return (Class<R>) REPLY_TYPES.get(request.getClass());
    }

    /** The body of the frame that carries a request. */
    public static BsonDocument encode(String group, Request<?> request) {
        return Doc.doc()
                .add("group", group)
                .add("type", request.getClass().getSimpleName())
                .add("request", Records.encode((Record) request))
                .build();
    }

    public static <R extends Record> R decodeReply(Request<R> request, BsonDocument reply) {
        return Records.decode(reply, replyType(request));
    }

    /** Has the handler answer what {@link #encode} made. */
    public CompletableFuture<RawDocument> answer(BsonDocument body, RequestHandler handler) {
        Request<?> request = decode(body.getString("type").getValue(), body.getDocument("request"));
        return handler.handle(body.getString("group").getValue(), request).thenApply(Records::encode);
    }

    private Request<?> decode(String name, BsonDocument body) {
        Class<?> type = requests.get(name);
        if (type == null) {
            throw ErrorCode.PROTOCOL_ERROR.error("This node does not know the request " + name + ": upgrade it");
        }
        return (Request<?>) Records.decode(body, type);
    }
}
