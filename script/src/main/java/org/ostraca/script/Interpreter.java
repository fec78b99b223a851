package org.ostraca.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.roastedroot.quickjs4j.core.JavyPluginModule;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.script.PagedMemory.Image;
import run.endive.runtime.ExportFunction;
import run.endive.runtime.HostFunction;
import run.endive.runtime.ImportValues;
import run.endive.runtime.Instance;
import run.endive.wasm.WasmModule;
import run.endive.wasm.types.ActiveDataSegment;
import run.endive.wasm.types.DataSegment;
import run.endive.wasm.types.FunctionImport;

/** One instance of the engine. It keeps nothing of a script between runs, and is used by one thread at a time. */
final class Interpreter {
    private static final int MAX_IDLE = 32;

    /** QuickJS's {@code JS_CallInternal}. The module exports only a way to load bytecode and run it, which is far slower. */
    private static final int CALL_FUNCTION = 506;

    private static final long[] SUCCESS = {0};
    private static final long[] BAD_FILE = {8};
    private static final Deque<Interpreter> IDLE = new ArrayDeque<>();

    private static @Nullable Boot boot;

    private final PagedMemory memory = new PagedMemory();
    private final Instance instance;
    private final ExportFunction allocate;

    private Outside outside = Outside.NONE;
    private @Nullable Mailbox mailbox;

    /** All that the engine can reach. */
    interface Outside extends PagedMemory.Meter {
        Outside NONE = (request, text) -> {
            throw new IllegalStateException("Nobody answers " + request);
        };

        String answer(String request, String text);

        /** Called before a text of this size leaves the engine. */
        default void expect(int bytes) {}

        default long millis() {
            return 0;
        }

        /** Those of a plain call of a stored script, whose whole numbers are integers by themselves. */
        default @Nullable List<BsonValue> arguments() {
            return null;
        }
    }

    /** The engine with the shell's types defined, and where its mailbox is. */
    record Boot(Image image, int mailbox) {}

    private Interpreter() {
        WasmModule module = JavyPluginModule.load();
        ImportValues.Builder imports = ImportValues.builder();
        for (int i = 0; i < module.importSection().importCount(); i++) {
            FunctionImport function = (FunctionImport) module.importSection().getImport(i);
            imports.addFunction(new HostFunction(
                    function.module(),
                    function.name(),
                    module.typeSection().getType(function.typeIndex()),
                    (caller, arguments) -> systemCall(function.name(), arguments)));
        }
        instance = Instance.builder(module)
                .withMemoryFactory(limits -> memory)
                .withMachineFactory(EngineLoader::newMachine)
                .withImportValues(imports.build())
                .build();
        allocate = instance.export("cabi_realloc");
    }

    /** Loads the engine the first time. */
    static synchronized Boot boot() {
        if (boot == null) {
            boot = new Interpreter().start();
        }
        return boot;
    }

    private Boot start() {
        WasmModule module = instance.module();
        memory.grow(module.memorySection().orElseThrow().getMemory(0).limits().initialPages());
        for (DataSegment segment : module.dataSection().dataSegments()) {
            memory.write(
                    (int) ((ActiveDataSegment) segment)
                            .offsetInstructions()
                            .get(0)
                            .operand(0),
                    segment.data());
        }
        instance.export("initialize_runtime").apply();
        int prelude = compile(resource("shell.js") + resource("values.js") + resource("calls.js"));
        instance.export("eval").apply(memory.readInt(prelude), memory.readInt(prelude + Integer.BYTES), 0, 0);
        return new Boot(memory.snapshot(), EngineHeap.findMailbox(memory));
    }

    private static String resource(String name) {
        try (InputStream text = requireNonNull(Interpreter.class.getResourceAsStream(name))) {
            return new String(text.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the address of the bytecode's address and length. */
    private int compile(String source) {
        byte[] text = source.getBytes(UTF_8);
        return (int) instance.export("compileSrc").apply(put(text), text.length)[0];
    }

    /** Has the engine ask for a request and do it. Returns the image that this leaves, unless an answer throws. */
    static Image run(Boot booted, Image image, Outside outside) {
        Interpreter interpreter;
        synchronized (IDLE) {
            interpreter = IDLE.poll();
        }
        return (interpreter == null ? new Interpreter() : interpreter).runAndRest(booted, image, outside);
    }

    private Image runAndRest(Boot booted, Image image, Outside given) {
        outside = given;
        memory.load(image, given);
        instance.global(0).setValue(PagedMemory.STACK_TOP);
        try {
            EngineHeap heap = new EngineHeap(memory, booted.mailbox);
            mailbox = new Mailbox(heap, given);
            mailbox.offerArguments();
            instance.getMachine().call(CALL_FUNCTION, new long[] {
                heap.context(), heap.entry(), EngineHeap.UNDEFINED, EngineHeap.UNDEFINED, 0, 0, 0
            });
            return memory.snapshot();
        } finally {
            mailbox = null;
            outside = Outside.NONE;
            memory.load(Image.EMPTY, Outside.NONE);
            synchronized (IDLE) {
                if (IDLE.size() < MAX_IDLE) {
                    IDLE.push(this);
                }
            }
        }
    }

    /** There are no files and no environment. Randomness only seeds hash tables, and stays as the memory has it. */
    private long[] systemCall(String name, long[] arguments) {
        switch (name) {
            case "invoke" -> {
                byte[] answer = answer(arguments).getBytes(UTF_8);
                int start = put(answer);
                int slice = put(new byte[2 * Integer.BYTES]);
                memory.writeI32(slice, start);
                memory.writeI32(slice + Integer.BYTES, answer.length);
                return new long[] {slice};
            }
            case "clock_time_get" -> {
                if (mailbox != null) {
                    mailbox.ring();
                }
                memory.writeLong((int) arguments[2], TimeUnit.MILLISECONDS.toNanos(outside.millis()));
            }
            case "environ_sizes_get" -> {
                memory.writeI32((int) arguments[0], 0);
                memory.writeI32((int) arguments[1], 0);
            }
            case "random_get", "environ_get" -> {}
            case "proc_exit" -> throw ErrorCode.JS_INTERPRETER_FAILURE.error("The script made the engine give up");
            default -> {
                return BAD_FILE;
            }
        }
        return SUCCESS;
    }

    private String answer(long[] arguments) {
        outside.expect((int) arguments[1]);
        outside.expect((int) arguments[5]);
        String request = text(arguments[0], arguments[1]);
        return request.equals("answer")
                ? requireNonNull(mailbox).takeAnswer()
                : outside.answer(request, text(arguments[4], arguments[5]));
    }

    private String text(long address, long length) {
        return memory.readString((int) address, (int) length);
    }

    private int put(byte[] bytes) {
        int address = (int) allocate.apply(0, 0, 1, bytes.length)[0];
        memory.write(address, bytes);
        return address;
    }
}
