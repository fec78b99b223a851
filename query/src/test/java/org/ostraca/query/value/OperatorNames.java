package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.platform.commons.support.ReflectionSupport;

/** Lists the operators that the parsers know and those that the examples use, so that none goes without an example. */
public final class OperatorNames {
    private static final Path SOURCES = Path.of("../query/src/main/java/org/ostraca/query");
    private static final Pattern LITERAL = Pattern.compile("\"(\\$[a-z]\\w*)\"");
    private static final Pattern KEY = Pattern.compile("(\\$\\w+):");

    private OperatorNames() {}

    /** Their table is filled at run time, partly with computed names. */
    public static Set<String> ofExpressions() throws Exception {
        Class<?> operators = Class.forName("org.ostraca.query.expression.Operators");
        Object all = ReflectionSupport.tryToReadFieldValue(operators.getDeclaredField("ALL"), null)
                .get();
        Map<?, ?> table = (Map<?, ?>) ReflectionSupport.tryToReadFieldValue(operators.getDeclaredField("table"), all)
                .get();
        Set<String> names = new TreeSet<>();
        table.keySet().forEach(name -> names.add((String) name));
        return names;
    }

    /** The other tables are mostly switches, which only the source shows. */
    public static Set<String> inSources(String... files) throws IOException {
        Set<String> names = new TreeSet<>();
        for (String file : files) {
            Set<String> found = find(LITERAL, Files.readString(SOURCES.resolve(file)));
            assertThat(found).as("the operators in %s", file).isNotEmpty();
            names.addAll(found);
        }
        return names;
    }

    public static Set<String> inExamples(String... scripts) throws IOException {
        Set<String> names = new TreeSet<>();
        for (String script : scripts) {
            Scripts.lines(script).forEach(line -> names.addAll(find(KEY, line.split(" => ", 2)[0])));
        }
        return names;
    }

    private static Set<String> find(Pattern pattern, String text) {
        return Set.copyOf(
                pattern.matcher(text).results().map(match -> match.group(1)).toList());
    }
}
