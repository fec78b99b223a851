package org.ostraca.script;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Rewrites a long static method as a class. Its local variables become fields, and its code a number of short methods, the
 * <b>parts</b>. A jump to another part returns the number of its target, an <b>entry</b>, to a loop that calls that part.
 *
 * <p>It takes only what WebAssembly is compiled to: no exception handlers or lookup switches, and no references in variables
 * but the parameters.
 */
final class SplitFunction {
    private static final String RUN = "run";
    private static final String PART = "(I)I";
    private static final int INSTRUCTIONS_PER_PART = 300;
    private static final int RETURNED = -1;

    /** In the order of the instructions that load and store them. */
    private static final List<Type> NUMBERS = List.of(Type.INT_TYPE, Type.LONG_TYPE, Type.FLOAT_TYPE, Type.DOUBLE_TYPE);

    private final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
    private final MethodNode whole;
    private final String owner;
    private final Type result;
    private final AbstractInsnNode[] code;
    private final Map<Integer, Type> parameters = new TreeMap<>();
    private final Set<String> fields = new HashSet<>();

    /** The positions at which parts begin, and the end. */
    private final NavigableSet<Integer> cuts = new TreeSet<>();

    /** The positions that another part leads to, in order. */
    private final List<Integer> entries;

    SplitFunction(MethodNode whole, String owner) {
        this.whole = whole;
        this.owner = owner;
        result = Type.getReturnType(whole.desc);
        whole.instructions.insert(new LabelNode());
        code = whole.instructions.toArray();
        int slot = 0;
        for (Type parameter : Type.getArgumentTypes(whole.desc)) {
            parameters.put(slot, parameter);
            slot += parameter.getSize();
        }
        cut();
        NavigableSet<Integer> reached = new TreeSet<>(cuts.headSet(code.length));
        for (int at = 0; at < code.length; at++) {
            for (int target : targets(at)) {
                if (!Objects.equals(cuts.floor(target), cuts.floor(at))) {
                    reached.add(target);
                }
            }
        }
        entries = List.copyOf(reached);
    }

    /** Writes the code that takes the place of the long method. */
    static void forward(MethodVisitor method, String descriptor, String owner) {
        int slots = 0;
        for (Type parameter : Type.getArgumentTypes(descriptor)) {
            method.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), slots);
            slots += parameter.getSize();
        }
        method.visitMethodInsn(Opcodes.INVOKESTATIC, owner, RUN, descriptor, false);
        method.visitInsn(Type.getReturnType(descriptor).getOpcode(Opcodes.IRETURN));
        method.visitMaxs(Math.max(slots, 2), slots);
    }

    private List<Integer> targets(int at) {
        Stream<LabelNode> labels = code[at] instanceof JumpInsnNode jump
                ? Stream.of(jump.label)
                : code[at] instanceof TableSwitchInsnNode table
                        ? Stream.concat(Stream.of(table.dflt), table.labels.stream())
                        : Stream.empty();
        return labels.map(whole.instructions::indexOf).toList();
    }

    /** Whether jumps lead here, with nothing on the operand stack. */
    private boolean isBare(int at) {
        return code[at].getNext() instanceof FrameNode frame && (frame.stack == null || frame.stack.isEmpty());
    }

    /** Operands cannot pass from one part to another. */
    private void cut() {
        BitSet carried = new BitSet();
        for (int at = 0; at < code.length; at++) {
            for (int target : targets(at)) {
                if (!isBare(target)) {
                    carried.set(Math.min(at, target), Math.max(at, target) + 1);
                }
            }
        }
        cuts.add(0);
        for (int at = 0; at < code.length; at++) {
            if (at - cuts.last() >= INSTRUCTIONS_PER_PART && isBare(at) && !carried.get(at)) {
                cuts.add(at);
            }
        }
        cuts.add(code.length);
    }

    byte[] toClass() {
        writer.visit(Opcodes.V11, Opcodes.ACC_FINAL, owner, null, "java/lang/Object", null);
        MethodVisitor constructor = writer.visitMethod(0, "<init>", "()V", null, null);
        constructor.visitVarInsn(Opcodes.ALOAD, 0);
        constructor.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        constructor.visitInsn(Opcodes.RETURN);
        constructor.visitMaxs(0, 0);
        writeLoop(writer.visitMethod(Opcodes.ACC_STATIC, RUN, whole.desc, null, null));
        for (int from : cuts.headSet(code.length)) {
            writePart(writer.visitMethod(0, "from" + from, PART, null, null), from, requireNonNull(cuts.higher(from)));
        }
        return writer.toByteArray();
    }

    private void writeLoop(MethodVisitor method) {
        int self = Type.getArgumentsAndReturnSizes(whole.desc) >> 2;
        int entry = self + 1;
        method.visitTypeInsn(Opcodes.NEW, owner);
        method.visitInsn(Opcodes.DUP);
        method.visitMethodInsn(Opcodes.INVOKESPECIAL, owner, "<init>", "()V", false);
        method.visitVarInsn(Opcodes.ASTORE, self);
        parameters.forEach((slot, type) -> {
            method.visitVarInsn(Opcodes.ALOAD, self);
            method.visitVarInsn(type.getOpcode(Opcodes.ILOAD), slot);
            field(method, Opcodes.PUTFIELD, slot, type);
        });
        Label loop = new Label();
        Label returned = new Label();
        Map<Integer, Label> calls = new TreeMap<>();
        method.visitInsn(Opcodes.ICONST_0);
        method.visitVarInsn(Opcodes.ISTORE, entry);
        method.visitLabel(loop);
        method.visitVarInsn(Opcodes.ILOAD, entry);
        method.visitTableSwitchInsn(
                0,
                entries.size() - 1,
                returned,
                entries.stream()
                        .map(position -> calls.computeIfAbsent(cuts.floor(position), from -> new Label()))
                        .toArray(Label[]::new));
        calls.forEach((from, call) -> {
            method.visitLabel(call);
            method.visitVarInsn(Opcodes.ALOAD, self);
            method.visitVarInsn(Opcodes.ILOAD, entry);
            method.visitMethodInsn(Opcodes.INVOKEVIRTUAL, owner, "from" + from, PART, false);
            method.visitVarInsn(Opcodes.ISTORE, entry);
            method.visitJumpInsn(Opcodes.GOTO, loop);
        });
        method.visitLabel(returned);
        if (result.getSize() > 0) {
            method.visitVarInsn(Opcodes.ALOAD, self);
            field(method, Opcodes.GETFIELD, RETURNED, result);
        }
        method.visitInsn(result.getOpcode(Opcodes.IRETURN));
        method.visitMaxs(0, 0);
    }

    private void writePart(MethodVisitor method, int from, int to) {
        Map<Integer, Label> labels = new TreeMap<>();
        IntFunction<Label> label = position -> labels.computeIfAbsent(position, first -> new Label());
        int firstEntry = entries.indexOf(from);
        Label[] ownEntries = entries.stream()
                .filter(position -> position >= from && position < to)
                .map(label::apply)
                .toArray(Label[]::new);
        method.visitVarInsn(Opcodes.ILOAD, 1);
        method.visitTableSwitchInsn(firstEntry, firstEntry + ownEntries.length - 1, label.apply(from), ownEntries);
        for (int at = from; at < to; at++) {
            if (code[at] instanceof LabelNode) {
                method.visitLabel(label.apply(at));
            } else if (code[at] instanceof JumpInsnNode jump) {
                method.visitJumpInsn(jump.getOpcode(), label.apply(targets(at).get(0)));
            } else if (code[at] instanceof TableSwitchInsnNode table) {
                Label[] all = targets(at).stream().map(label::apply).toArray(Label[]::new);
                method.visitTableSwitchInsn(table.min, table.max, all[0], Arrays.copyOfRange(all, 1, all.length));
            } else {
                writeStep(method, code[at]);
            }
        }
        if (to < code.length) {
            method.visitJumpInsn(Opcodes.GOTO, label.apply(to));
        }
        labels.forEach((position, exit) -> {
            if (position < from || position >= to) {
                method.visitLabel(exit);
                leave(method, Collections.binarySearch(entries, position));
            }
        });
        method.visitMaxs(0, 0);
    }

    private void writeStep(MethodVisitor method, AbstractInsnNode step) {
        int opcode = step.getOpcode();
        if (step instanceof VarInsnNode variable && opcode <= Opcodes.ALOAD) {
            method.visitVarInsn(Opcodes.ALOAD, 0);
            field(
                    method,
                    Opcodes.GETFIELD,
                    variable.var,
                    opcode == Opcodes.ALOAD
                            ? requireNonNull(parameters.get(variable.var))
                            : NUMBERS.get(opcode - Opcodes.ILOAD));
        } else if (step instanceof VarInsnNode variable) {
            store(method, variable.var, NUMBERS.get(opcode - Opcodes.ISTORE));
        } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) {
            if (result.getSize() > 0) {
                store(method, RETURNED, result);
            }
            leave(method, RETURNED);
        } else if (step instanceof IincInsnNode || opcode == Opcodes.LOOKUPSWITCH) {
            throw new IllegalArgumentException("Cannot split a method with the instruction " + opcode);
        } else if (!(step instanceof FrameNode)) {
            step.accept(method);
        }
    }

    private static void leave(MethodVisitor method, int entry) {
        method.visitIntInsn(Opcodes.SIPUSH, entry);
        method.visitInsn(Opcodes.IRETURN);
    }

    /** The object must lie under the value. */
    private void store(MethodVisitor method, int slot, Type type) {
        method.visitVarInsn(Opcodes.ALOAD, 0);
        method.visitInsn(type.getSize() == 1 ? Opcodes.DUP_X1 : Opcodes.DUP_X2);
        method.visitInsn(Opcodes.POP);
        field(method, Opcodes.PUTFIELD, slot, type);
    }

    /** A slot may hold one type after another. */
    private void field(MethodVisitor method, int opcode, int slot, Type type) {
        String name = "local" + slot + type.getDescriptor().charAt(0);
        if (fields.add(name)) {
            writer.visitField(0, name, type.getDescriptor(), null, null);
        }
        method.visitFieldInsn(opcode, owner, name, type.getDescriptor());
    }
}
