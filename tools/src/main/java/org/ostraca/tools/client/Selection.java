package org.ostraca.tools.client;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ostraca.base.name.Namespace;

/** The collections that a command is about. In a pattern, {@code *} stands for any text, and a name without a dot for a whole database. */
public record Selection(List<String> included, List<String> excluded) {
    public static final Selection ALL = new Selection(List.of(), List.of());

    public boolean has(Namespace name) {
        return (included.isEmpty() || included.stream().anyMatch(pattern -> matches(pattern, name)))
                && excluded.stream().noneMatch(pattern -> matches(pattern, name));
    }

    /** A pattern that includes none of these, which is likely a slip. */
    public Optional<String> idlePattern(Collection<Namespace> names) {
        return included.stream()
                .filter(pattern -> names.stream().noneMatch(name -> matches(pattern, name)))
                .findFirst();
    }

    private static boolean matches(String pattern, Namespace name) {
        String whole = pattern.contains(".") ? pattern.strip() : pattern.strip() + ".*";
        return Pattern.compile(
                        Stream.of(whole.split("\\*+", -1)).map(Pattern::quote).collect(Collectors.joining(".*")),
                        Pattern.DOTALL)
                .matcher(name.toString())
                .matches();
    }
}
