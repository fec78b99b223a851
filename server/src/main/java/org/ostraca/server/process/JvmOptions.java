package org.ostraca.server.process;

import static java.util.Objects.requireNonNullElse;

import java.util.List;

/** Prints the JVM's options for a command's {@code --memory}. The scripts run it first, since no JVM can size its own heap. */
public final class JvmOptions {
    private static final String OPTION = "--memory";

    private JvmOptions() {}

    /** Takes the user's own options for the JVM as one argument, and then the command line. */
    public static void main(String[] arguments) {
        List<String> command = List.of(arguments).subList(1, arguments.length);
        String variable = requireNonNullElse(System.getenv("OSTRACA_MEMORY"), "");
        System.out.println(String.join(" ", of(arguments[0], command, variable, ProcessMemory.machineMegabytes())));
    }

    static List<String> of(String own, List<String> command, String variable, long machine) {
        List<String> given = List.of(own.split("\\s+", -1));
        if (given.stream().anyMatch(ProcessMemory::sizesHeap)) {
            return List.of();
        }
        String text = variable;
        for (int i = 1; i < command.size(); i++) {
            if (command.get(i).startsWith(OPTION + "=")) {
                text = command.get(i).substring(OPTION.length() + 1);
            } else if (command.get(i - 1).equals(OPTION)) {
                text = command.get(i);
            }
        }
        try {
            ProcessMemory memory =
                    text.isBlank() ? ProcessMemory.standard(machine) : ProcessMemory.parse(text, machine);
            return memory.jvmOptions(ProcessMemory.Use.of(command.get(0))).stream()
                    .filter(option -> !own.contains(option.replaceFirst("\\d+m$", "")))
                    .toList();
        } catch (BadOption reportedByTheCommand) {
            return List.of();
        }
    }
}
