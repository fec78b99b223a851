package org.ostraca.script;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.script.PagedMemory.Image;

/**
 * A JavaScript function. It is compiled when it is first called, and every call starts from that state.
 *
 * @param stored whether it is a procedure or a trigger. Those have {@code db}, and whole numbers that they make are
 *     integers, as in the shell. In a query's script they are doubles, as in MongoDB
 */
public record Script(String source, boolean stored) {
    static final BsonString CALL = new BsonString("call");

    private static final long CACHE_BYTES = 8 * 1024 * 1024;

    /** Compiling sees no clock, data or randomness, so an image depends on its script alone. Least recently used first. */
    private static final Map<Script, Image> COMPILED = new LinkedHashMap<>(16, 0.75f, true);

    private static long compiledBytes;

    /** Throws unless it compiles. */
    public void check(Host host) {
        image(host);
    }

    /** The scope's fields are global variables. An undefined result is null. */
    public BsonValue call(Host host, List<? extends BsonValue> arguments, BsonDocument scope) {
        return run(host, CALL.getValue(), new BsonArray(arguments), scope.isEmpty() ? BsonNull.VALUE : scope);
    }

    /** Whether it is truthy with the document as {@code this} and {@code obj}. */
    public boolean test(Host host, BsonDocument document) {
        return run(host, "test", document, BsonNull.VALUE).equals(BsonBoolean.TRUE);
    }

    /** What it emits with the document as {@code this}, as an array of {@code {k, v}}. */
    public BsonValue map(Host host, BsonDocument document, BsonDocument scope) {
        return run(host, "map", document, scope.isEmpty() ? BsonNull.VALUE : scope);
    }

    /** Calls it with the state and each list of arguments in turn. Each result is the next state. */
    public BsonValue fold(Host host, BsonValue state, List<BsonArray> inputs) {
        return run(host, "fold", state, new BsonArray(inputs));
    }

    private BsonValue run(Host host, String call, BsonValue first, BsonValue second) {
        Image image = image(host);
        BsonValue result = new Run(host, stored, List.of(new BsonString(call), first, second)).call(image);
        return result instanceof BsonUndefined ? BsonNull.VALUE : result;
    }

    private Image image(Host host) {
        if (WorkerPool.current() == null) {
            // This thread serves others too, such as an event loop or a shard's writer.
            throw ErrorCode.NOT_IMPLEMENTED.error("JavaScript cannot run in this part of a command");
        }
        Image image;
        synchronized (COMPILED) {
            image = COMPILED.get(this);
        }
        if (image == null) {
            image = new Run(
                            host,
                            stored,
                            List.of(new BsonString("compile"), new BsonString(source), BsonBoolean.valueOf(stored)))
                    .compile();
            remember(this, image);
        }
        return image;
    }

    private static void remember(Script script, Image image) {
        synchronized (COMPILED) {
            if (script.bytesWith(image) > CACHE_BYTES / 2 || COMPILED.putIfAbsent(script, image) != null) {
                return;
            }
            compiledBytes += script.bytesWith(image);
            for (Iterator<Map.Entry<Script, Image>> oldest = COMPILED.entrySet().iterator();
                    compiledBytes > CACHE_BYTES;
                    oldest.remove()) {
                Map.Entry<Script, Image> entry = oldest.next();
                compiledBytes -= entry.getKey().bytesWith(entry.getValue());
            }
        }
    }

    private long bytesWith(Image image) {
        return image.ownBytes() + 2L * source.length();
    }
}
