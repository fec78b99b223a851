package org.ostraca.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.time.Deadline;
import org.ostraca.script.PagedMemory.Image;
import run.endive.runtime.WasmInterruptedException;
import run.endive.wasm.WasmEngineException;

/** One call of a script: its limits, and the answers to what it asks. */
final class Run implements Interpreter.Outside {
    private static final Coded BAD_EMIT = () -> 31220;

    /** After this, it gives its place in the pool to other work. */
    private static final long LONG_MILLIS = 100;

    /** The engine's pages are reserved in steps of this size. */
    private static final int STEP_BYTES = 256 * 1024;

    /** A text is held as bytes, as a string and as the values in it. */
    private static final int COPIES_OF_TEXT = 4;

    private static final int HEADROOM_FRAMES = 2_000;

    /** An exception with its stack trace. */
    private static final int REFUSAL_BYTES = 4_096;

    private final Interpreter.Boot boot = Interpreter.boot();
    private final Host host;
    private final boolean stored;
    private final List<BsonValue> request;
    private final Reservation memory;
    private final Deadline age;
    private final ValueWriter writer;
    private final List<OstracaException> refusals = new ArrayList<>();
    private boolean compiling;
    private long allocated;
    private long reserved;
    private @Nullable Runnable rejoinPool;

    /** Ends the engine's run as soon as there is a result, since its memory is thrown away. */
    private static final class Finished extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final transient BsonValue result;

        Finished(BsonValue result) {
            super(null, null, false, false);
            this.result = result;
        }
    }

    Run(Host host, boolean stored, List<BsonValue> request) {
        this.host = host;
        this.stored = stored;
        this.request = request;
        memory = new Reservation("The script", host.workspace());
        age = new Deadline(host.env(), 0);
        writer = new ValueWriter(memory, stored);
    }

    Image compile() {
        compiling = true;
        return run(boot.image());
    }

    BsonValue call(Image image) {
        try {
            run(image);
        } catch (Finished finished) {
            return finished.result;
        }
        throw ErrorCode.JS_INTERPRETER_FAILURE.error("The script ended without a result");
    }

    private Image run(Image image) {
        try (memory) {
            host.interruptCheck().run();
            return Interpreter.run(boot, image, this);
        } catch (WasmInterruptedException e) {
            throw ErrorCode.SHUTDOWN_IN_PROGRESS.error("The server is stopping");
        } catch (WasmEngineException e) {
            throw e.getCause() instanceof StackOverflowError
                    ? Limits.stackExceeded()
                    : ErrorCode.JS_INTERPRETER_FAILURE.error("The script made the engine give up");
        } catch (OstracaException e) {
            throw e.is(ErrorCode.MAX_TIME_MS_EXPIRED) && age.elapsedMillis() >= Limits.MILLIS
                    ? Limits.timeExceeded()
                    : e;
        } finally {
            if (rejoinPool != null) {
                rejoinPool.run();
            }
        }
    }

    /** Overflows the stack here, if it is nearly used up, and not halfway through a change of what other threads share. */
    private static int requireHeadroom(int frames) {
        return frames == 0 ? 0 : 1 + requireHeadroom(frames - 1);
    }

    @Override
    public void tick() {
        requireHeadroom(HEADROOM_FRAMES);
        host.interruptCheck().run();
        long millis = age.elapsedMillis();
        if (millis >= Limits.MILLIS) {
            throw Limits.timeExceeded();
        }
        if (millis >= LONG_MILLIS && rejoinPool == null) {
            rejoinPool = requireNonNull(WorkerPool.current()).stepAside();
        }
    }

    @Override
    public void allocate(int bytes) {
        allocated += bytes;
        if (allocated > reserved) {
            if (reserved > 0) {
                requireHeadroom(HEADROOM_FRAMES);
            }
            long more = allocated - reserved + STEP_BYTES;
            memory.require(more);
            reserved += more;
        }
    }

    @Override
    public void expect(int bytes) {
        allocate(COPIES_OF_TEXT * Math.min(Math.max(0, bytes), Limits.MEMORY_BYTES));
    }

    @Override
    public long millis() {
        return compiling ? 0 : host.env().millis();
    }

    @Override
    public @Nullable List<BsonValue> arguments() {
        return stored && request.get(0).equals(Script.CALL) && request.get(2).isNull()
                ? request.get(1).asArray()
                : null;
    }

    @Override
    public String answer(String asked, String text) {
        try {
            return switch (asked) {
                case "request" -> writer.write(new BsonArray(request));
                case "error" -> throw ErrorCode.JS_INTERPRETER_FAILURE.error(text);
                case "refusal" -> throw refusals.get(Integer.parseInt(text));
                case "tooDeep" -> throw ValueReader.tooDeep();
                case "badEmit" -> throw BAD_EMIT.error("emit takes a key and a value");
                case "hexToBase64" ->
                    Base64.getEncoder().encodeToString(HexFormat.of().parseHex(text));
                case "base64ToHex" ->
                    HexFormat.of().formatHex(Base64.getDecoder().decode(text));
                case "md5" ->
                    HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(text.getBytes(UTF_8)));
                default -> answerInCall(asked, text);
            };
        } catch (IllegalArgumentException | IndexOutOfBoundsException | NoSuchAlgorithmException e) {
            throw ErrorCode.JS_INTERPRETER_FAILURE.error("The script made an invalid value: " + e.getMessage());
        } finally {
            // What was sent to the database may be kept there.
            allocated -= (long) COPIES_OF_TEXT * (asked.length() + (asked.equals("database") ? 0 : text.length()));
        }
    }

    private String answerInCall(String asked, String text) {
        if (compiling) {
            throw ErrorCode.JS_INTERPRETER_FAILURE.error("The script must be a function, with no code outside it");
        }
        return switch (asked) {
            case "result" -> throw new Finished(read(text));
            case "random" -> Double.toString(host.env().random().nextDouble());
            case "objectId" -> host.env().newObjectId().getValue().toHexString();
            case "uuid" -> host.env().newUuid().toString();
            case "database" -> useDatabase(read(text));
            default -> throw new IllegalArgumentException("no such request");
        };
    }

    private BsonValue read(String text) {
        return new ValueReader(text, writer.written(), stored, memory).readAll();
    }

    private String useDatabase(BsonValue call) {
        Host.Database database = host.database();
        if (database == null
                || !(call instanceof BsonArray parts
                        && parts.size() >= 2
                        && parts.get(0) instanceof BsonString collection
                        && parts.get(1) instanceof BsonString method)) {
            throw new IllegalArgumentException("a collection's name must be a string");
        }
        tick();
        try {
            return writer.write(database.call(
                    collection.getValue(), method.getValue(), new BsonArray(parts.subList(2, parts.size()))));
        } catch (Host.Refusal refusal) {
            OstracaException error = refusal.error();
            memory.require(REFUSAL_BYTES
                    + (long) COPIES_OF_TEXT * error.toDocument().toJson().length());
            refusals.add(error);
            return "!" + writer.write(error.toDocument());
        }
    }
}
