package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.TypeNames;

/**
 * Runs a file of examples, or a directory of them. A line is JSON values separated by {@code " | "}, then
 * {@code " => "} and the result, which is a value or "error" and a code. Types and the order of fields count. A line
 * that starts with # is a comment.
 */
public final class Scripts {
    private Scripts() {}

    public static Stream<DynamicTest> run(String name, Function<List<BsonValue>, BsonValue> subject)
            throws IOException {
        return lines(name).stream().map(line -> DynamicTest.dynamicTest(line, () -> check(line, subject)));
    }

    static List<String> lines(String name) throws IOException {
        List<String> lines = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(Path.of("src/test/resources/examples", name))) {
            for (Path file : paths.filter(Files::isRegularFile).sorted().toList()) {
                lines.addAll(Files.readAllLines(file));
            }
        }
        lines.removeIf(line -> line.isBlank() || line.startsWith("#"));
        return lines;
    }

    public static BsonValue json(String text) {
        return RawDocument.of(BsonDocument.parse("{v: " + text + "}")).get("v");
    }

    private static void check(String line, Function<List<BsonValue>, BsonValue> subject) {
        String[] sides = line.split(" => ");
        List<BsonValue> inputs =
                Arrays.stream(sides[0].split(" \\| ")).map(Scripts::json).toList();
        String actual;
        try {
            actual = exactly(subject.apply(inputs));
        } catch (OstracaException refused) {
            actual = "error " + refused.code();
        }
        assertThat(actual).as(line).isEqualTo(sides[1].startsWith("error ") ? sides[1] : exactly(json(sides[1])));
    }

    private static String exactly(BsonValue value) {
        return RawDocument.of(new BsonDocument("v", value)).clone().toString() + " " + types(value);
    }

    private static String types(BsonValue value) {
        if (!value.isDocument() && !value.isArray()) {
            return TypeNames.of(value);
        }
        Collection<BsonValue> children =
                value.isArray() ? value.asArray() : value.asDocument().values();
        return children.stream().map(Scripts::types).toList().toString();
    }
}
