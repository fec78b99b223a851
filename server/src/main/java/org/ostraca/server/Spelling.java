package org.ostraca.server;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.UnmatchedArgumentException;

/** Names the right option or variable for one that was mistyped. */
final class Spelling {
    private static final String PREFIX = "OSTRACA_";

    /** Those that stand for no option. */
    private static final List<String> OTHERS =
            List.of("JAVA_OPTS", "LOG_LEVEL", "LIBRARY_LOG_LEVEL", "ROOT_USER", "ROOT_PASSWORD");

    private Spelling() {}

    static String variableOf(OptionSpec option) {
        return PREFIX + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    }

    /** Only a warning, since other programs may have variables of such names. */
    static void checkVariables(CommandLine program, Set<String> names) {
        List<String> known = Stream.concat(
                        OTHERS.stream().map(name -> PREFIX + name),
                        program.getSubcommands().values().stream()
                                .flatMap(command -> command.getCommandSpec().options().stream())
                                .filter(option -> !option.usageHelp() && !option.versionHelp())
                                .map(Spelling::variableOf))
                .toList();
        names.stream()
                .filter(name -> name.startsWith(PREFIX) && !known.contains(name))
                .sorted()
                .forEach(name -> program.getErr()
                        .println("Ostraca ignores the variable " + name + ". Did you mean " + nearest(name, known)
                                + "?"));
    }

    static IParameterExceptionHandler suggesting(IParameterExceptionHandler standard) {
        return (failure, arguments) -> {
            CommandSpec command = failure.getCommandLine().getCommandSpec();
            if (!(failure instanceof UnmatchedArgumentException unknown) || !unknown.isUnknownOption()) {
                return standard.handleParseException(failure, arguments);
            }
            // Its value may be a secret.
            String given = unknown.getUnmatched().get(0).split("=", 2)[0];
            failure.getCommandLine()
                    .getErr()
                    .println("Unknown option: '" + given + "'. Did you mean "
                            + nearest(given, command.optionsMap().keySet()) + "? " + command.qualifiedName()
                            + " --help lists them all.");
            return command.exitCodeOnInvalidInput();
        };
    }

    private static String nearest(String given, Collection<String> known) {
        return Collections.min(known, Comparator.comparingInt(name -> distance(given, name)));
    }

    /** Levenshtein's, in which a letter costs two and one that is only missing from the first word costs one. */
    private static int distance(String given, String known) {
        int[] row = IntStream.rangeClosed(0, known.length()).toArray();
        for (int i = 0; i < given.length(); i++) {
            int diagonal = row[0];
            row[0] += 2;
            for (int j = 1; j < row.length; j++) {
                int changed = diagonal + (given.regionMatches(true, i, known, j - 1, 1) ? 0 : 2);
                diagonal = row[j];
                row[j] = Math.min(changed, Math.min(row[j] + 2, row[j - 1] + 1));
            }
        }
        return row[known.length()];
    }
}
