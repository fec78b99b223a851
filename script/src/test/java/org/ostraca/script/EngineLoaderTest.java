package org.ostraca.script;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

class EngineLoaderTest {
    /** Loading also has Java verify the code. */
    @Test
    void everyFunctionLoadsAndIsShortEnoughToCompile() throws ClassNotFoundException {
        List<String> classes = new ArrayList<>(List.of(EngineLoader.FUNCTIONS));
        EngineLoader.LONG.forEach(function -> classes.add(EngineLoader.FUNCTIONS + "$" + function));
        for (String name : classes) {
            Class.forName(name, true, EngineLoader.INSTANCE);
            assertThat(lengths(EngineLoader.INSTANCE.codeOf(name)))
                    .as(name)
                    .isNotEmpty()
                    .allSatisfy((method, bytes) -> assertThat(bytes).as(method).isLessThan(7_000));
        }
    }

    private static Map<String, Integer> lengths(byte[] code) {
        Map<String, Integer> lengths = new HashMap<>();
        new ClassReader(code)
                .accept(
                        new ClassVisitor(Opcodes.ASM9, new ClassWriter(0)) {
                            @Override
                            public MethodVisitor visitMethod(
                                    int access, String name, String descriptor, String signature, String[] exceptions) {
                                return new MethodVisitor(
                                        Opcodes.ASM9,
                                        super.visitMethod(access, name, descriptor, signature, exceptions)) {
                                    @Override
                                    public void visitMaxs(int stack, int locals) {
                                        Label end = new Label();
                                        visitLabel(end);
                                        lengths.put(name, end.getOffset());
                                    }
                                };
                            }
                        },
                        0);
        return lengths;
    }
}
