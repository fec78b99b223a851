package org.ostraca.link;

import java.lang.reflect.ParameterizedType;
import java.util.HashMap;
import java.util.Map;
import org.bson.BsonDocument;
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

    Request<?> decode(String name, BsonDocument body) {
        Class<?> type = requests.get(name);
        if (type == null) {
            throw ErrorCode.PROTOCOL_ERROR.error("This node does not know the request " + name + ": upgrade it");
        }
        return (Request<?>) Records.decode(body, type);
    }
}
