package org.ostraca.script;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodNode;
import run.endive.runtime.Instance;
import run.endive.runtime.Machine;

/**
 * Loads the engine's code with its longest functions {@linkplain SplitFunction split}. Its main loop is one method of 57 KB, which
 * Java's compilers give up on once scripts have used more than a few of its branches. It then runs twenty times slower for good.
 */
final class EngineLoader extends ClassLoader {
    private static final String MACHINE = "io.roastedroot.quickjs4j.core.JavyPluginModuleMachine";
    static final String FUNCTIONS = MACHINE + "FuncGroup_0";

    /** Those above 7,000 bytes. From about there, the quick compiler fails. */
    static final Set<String> LONG = IntStream.of(
                    506, 511, 690, 796, 813, 835, 906, 1008, 1161, 1162, 1176, 1177, 1202, 1213, 1236, 1909)
            .mapToObj(number -> "func_" + number)
            .collect(Collectors.toUnmodifiableSet());

    static final EngineLoader INSTANCE = new EngineLoader();

    private EngineLoader() {
        super(EngineLoader.class.getClassLoader());
    }

    static Machine newMachine(Instance instance) {
        try {
            return (Machine)
                    INSTANCE.loadClass(MACHINE).getConstructor(Instance.class).newInstance(instance);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("The JavaScript engine does not load", e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(MACHINE)) {
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        byte[] code = codeOf(name);
        return defineClass(name, code, 0, code.length);
    }

    byte[] codeOf(String name) {
        if (name.startsWith(FUNCTIONS + "$")) {
            return split(name.substring(FUNCTIONS.length() + 1));
        }
        return name.equals(FUNCTIONS) ? withoutLongFunctions() : original(name);
    }

    private byte[] original(String name) {
        try (InputStream code = requireNonNull(getResourceAsStream(name.replace('.', '/') + ".class"))) {
            return code.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String classOf(String function) {
        return FUNCTIONS.replace('.', '/') + "$" + function;
    }

    private byte[] withoutLongFunctions() {
        ClassReader reader = new ClassReader(original(FUNCTIONS));
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(
                new ClassVisitor(Opcodes.ASM9, writer) {
                    @Override
                    public @Nullable MethodVisitor visitMethod(
                            int access, String name, String descriptor, String signature, String[] exceptions) {
                        MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
                        if (!LONG.contains(name)) {
                            return method;
                        }
                        SplitFunction.forward(method, descriptor, classOf(name));
                        return null;
                    }
                },
                0);
        return writer.toByteArray();
    }

    private byte[] split(String function) {
        MethodNode whole = new MethodNode();
        new ClassReader(original(FUNCTIONS))
                .accept(
                        new ClassVisitor(Opcodes.ASM9) {
                            @Override
                            public @Nullable MethodVisitor visitMethod(
                                    int access, String name, String descriptor, String signature, String[] exceptions) {
                                if (!name.equals(function)) {
                                    return null;
                                }
                                whole.desc = descriptor;
                                return whole;
                            }
                        },
                        ClassReader.SKIP_DEBUG);
        return new SplitFunction(whole, classOf(function)).toClass();
    }
}
