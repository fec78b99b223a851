package org.ostraca.query.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.KeySort;
import org.ostraca.base.value.ValueKey;

class KeyEncodingTest {
    /** The specification's table is the test, so the two cannot drift apart. */
    @TestFactory
    Stream<DynamicTest> documentedExamplesHold() throws IOException {
        List<String> examples = Files.readAllLines(Path.of("../docs/key-encoding.md")).stream()
                .dropWhile(line -> !line.equals("## Examples"))
                .filter(line -> line.startsWith("| `"))
                .toList();
        assertThat(examples).hasSizeGreaterThan(20);
        return examples.stream()
                .map(line -> DynamicTest.dynamicTest(line, () -> {
                    String[] cells = line.split("`");
                    byte[] key = KeyEncoding.encode(Scripts.json(cells[1]), Collation.SIMPLE);
                    assertThat(HexFormat.of().formatHex(key)).as(line).isEqualTo(cells[3].replace(" ", ""));
                }));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 64, 3000})
    void abbreviatedKeysSortAsWholeOnes(int count) {
        RandomValues random = new RandomValues(new Random(count));
        for (boolean alike : List.of(false, true)) {
            List<ValueKey> values = IntStream.range(0, count)
                    .mapToObj(i -> alike
                            ? new BsonString("shared" + i % 2 + "-and-longer-" + i * 7 % 1000)
                            : i % 4 == 0 ? random.number() : random.value(i % 3))
                    .map(value -> ValueKey.of(value, Collation.SIMPLE))
                    .toList();
            assertThat(KeySort.distinct(values))
                    .extracting(ValueKey::value)
                    .isEqualTo(values.stream()
                            .distinct()
                            .sorted()
                            .map(ValueKey::value)
                            .toList());
        }
    }

    /** Stored keys hold ICU's sort keys, so a version of ICU that changes them must not slip in. */
    @Test
    void collatedKeysAreStable() {
        Collation english = Collation.parse(BsonDocument.parse("{locale: 'en'}"));
        assertThat(HexFormat.of().formatHex(KeyEncoding.encode(new BsonString("Café 9"), english)))
                .isEqualTo("402f2b353304240142880601dc0a00");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "{locale: 'en', strength: 1}", "{locale: 'fr_CA', strength: 5}"})
    void bytesAgreeWithComparison(String options) {
        Collation collation = Collation.parse(BsonDocument.parse(options));
        RandomValues random = new RandomValues(new Random(1));
        List<BsonValue> values = IntStream.range(0, 900)
                .mapToObj(i -> i % 4 == 0 ? random.number() : random.value(i % 3))
                .toList();
        List<byte[]> keys = values.stream()
                .map(value -> KeyEncoding.encode(value, collation))
                .toList();
        List<String> disagreements = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            assertThat(keys.get(i)[0]).isNotIn((byte) 0, (byte) 0xFF);
            for (int j = 0; j < i; j++) {
                int byValue = Integer.signum(BsonOrder.compare(values.get(i), values.get(j), collation));
                int byKey = Integer.signum(Arrays.compareUnsigned(keys.get(i), keys.get(j)));
                boolean isPrefix =
                        Arrays.mismatch(keys.get(i), keys.get(j)) == Math.min(keys.get(i).length, keys.get(j).length);
                if (byValue != byKey || isPrefix) {
                    disagreements.add(values.get(i) + " and " + values.get(j));
                }
            }
        }
        assertThat(disagreements).isEmpty();
    }
}
