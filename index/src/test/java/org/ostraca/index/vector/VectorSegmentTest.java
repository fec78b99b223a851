package org.ostraca.index.vector;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.vector.Similarity;
import org.ostraca.query.vector.VectorField;
import org.ostraca.query.vector.Vectors;

class VectorSegmentTest {
    private static final int DIMENSIONS = 21;
    private static final int MIN_GRAPH = 100;
    private static final List<byte @Nullable []> EVERYTHING = Arrays.asList(new byte[0], null);

    private final Random random = new Random(7);

    @TempDir
    private Path directory;

    private static VectorField field(Similarity similarity) {
        return new VectorField(FieldPath.of("v"), DIMENSIONS, similarity, 8, 40);
    }

    private float[] vector(double scale) {
        float[] vector = new float[DIMENSIONS];
        for (int i = 0; i < DIMENSIONS; i++) {
            vector[i] = (float) (scale * (i % 3 + random.nextGaussian()));
        }
        return vector;
    }

    private List<VectorNode> nodes(int from, int to, double scale) {
        return IntStream.range(from, to)
                .mapToObj(id -> new VectorNode(locator(id), id, vector(scale), RawDocument.EMPTY.toBytes()))
                .toList();
    }

    private static byte[] locator(int id) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(id).array();
    }

    private static SegmentMerge due(VectorField field, VectorSegment... segments) {
        return requireNonNull(SegmentMerge.choose(List.of(segments), field, MIN_GRAPH, 8, Long.MAX_VALUE));
    }

    private static List<Integer> best(SegmentSearch search, boolean exact) {
        return search.nearest(5, 30, exact).stream()
                .sorted(SegmentSearch.Hit.ORDER.reversed())
                .limit(5)
                .map(SegmentSearch.Hit::node)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"COSINE, 1", "DOT_PRODUCT, 1", "EUCLIDEAN, 1", "EUCLIDEAN, 1e-30", "DOT_PRODUCT, 1e30"})
    void anExtendedGraphFindsTheNearestAtAnyScale(Similarity similarity, double scale) throws IOException {
        VectorFolder folder = new HeapFolder();
        VectorField field = field(similarity);
        VectorSegment first = due(field, VectorSegment.write(folder, "a", field, nodes(700, 1_500, scale)))
                .run(folder, "b", () -> {});
        VectorSegment all = due(field, first, VectorSegment.write(folder, "c", field, nodes(0, 700, scale)))
                .run(folder, "d", () -> {});
        int found = 0;
        for (int query = 0; query < 20; query++) {
            SegmentSearch search = new SegmentSearch(all, vector(scale), EVERYTHING, null, () -> {});
            List<Integer> walked = best(search, false);
            assertThat(search.compared()).isLessThan(all.size() / 2);
            found += (int) best(search, true).stream().filter(walked::contains).count();
        }
        assertThat(found).isGreaterThan(85);
    }

    /** The nodes lie around three points. Queries are like them, or point anywhere with a length of their own. */
    @ParameterizedTest
    @CsvSource({
        "COSINE, 0.002, 0, 90",
        "EUCLIDEAN, 0.002, 0, 90",
        "DOT_PRODUCT, 0.002, 0, 85",
        "DOT_PRODUCT, 1, 0.001, 75",
        "DOT_PRODUCT, 1, -0.001, 55"
    })
    void theNearestAreFoundWhereCodesAreTooCoarse(Similarity similarity, double spread, double queryScale, int byGraph)
            throws IOException {
        List<float[]> points = List.of(vector(1), vector(1), vector(1));
        IntFunction<float[]> around = id -> {
            float[] vector = vector(spread);
            for (int i = 0; i < DIMENSIONS; i++) {
                vector[i] += points.get(id % points.size())[i];
            }
            return vector;
        };
        VectorFolder folder = new HeapFolder();
        VectorField field = field(similarity);
        VectorSegment flat = VectorSegment.write(
                folder,
                "a",
                field,
                IntStream.range(0, 1_200)
                        .mapToObj(id -> new VectorNode(locator(id), id, around.apply(id), RawDocument.EMPTY.toBytes()))
                        .toList());
        for (VectorSegment segment : List.of(flat, due(field, flat).run(folder, "b", () -> {}))) {
            int found = 0;
            for (int query = 0; query < 20; query++) {
                SegmentSearch search = new SegmentSearch(
                        segment,
                        queryScale == 0 ? around.apply(query) : vector(queryScale),
                        EVERYTHING,
                        null,
                        () -> {});
                found += (int) best(search, true).stream()
                        .filter(best(search, false)::contains)
                        .count();
            }
            assertThat(found).as(segment.name()).isGreaterThan(segment.hasGraph() ? byGraph : 95);
        }
    }

    @Test
    void whatDiesDuringAMergeIsDeadInItsResult() throws IOException {
        VectorFolder folder = new HeapFolder();
        VectorField field = field(Similarity.COSINE);
        VectorSegment one =
                VectorSegment.write(folder, "a", field, nodes(5, 10, 1)).without(BitSet.valueOf(new long[] {0b1}));
        VectorSegment other = VectorSegment.write(folder, "b", field, nodes(0, 5, 1));
        SegmentMerge merge = due(field, one, other);
        VectorSegment result = merge.run(folder, "c", () -> {});

        VectorSegment merged = merge.replace(List.of(one.without(BitSet.valueOf(new long[] {0b100})), other), result)
                .get(0);
        assertThat(IntStream.range(0, 11).filter(id -> merged.find(locator(id)) >= 0))
                .containsExactly(0, 1, 2, 3, 4, 6, 8, 9);
    }

    @Test
    void aDamagedFileIsDeletedAndTheOthersAreLoaded() throws IOException {
        VectorFolder folder = new MappedFolder(directory);
        VectorField field = field(Similarity.COSINE);
        for (String name : List.of("a", "b", "c")) {
            VectorSegment flat = VectorSegment.write(folder, "flat", field, nodes(0, MIN_GRAPH, 1));
            due(field, flat).run(folder, name, () -> {});
            flat.release();
        }
        byte[] bytes = Files.readAllBytes(directory.resolve("a.vectors"));
        bytes[bytes.length / 2] ^= 1;
        Files.write(directory.resolve("a.vectors"), bytes);
        Files.write(directory.resolve("b.graph"), new byte[2]);

        assertThat(VectorSegment.load(folder, "", field))
                .extracting(segment -> segment.name() + " " + segment.hasGraph())
                .containsExactly("c true", "b false");
        assertThat(folder.list()).containsExactly("b.vectors", "c.graph", "c.vectors");
    }

    @Test
    void aMalformedBinaryVectorIsRefused() {
        for (String data : List.of("", "27", "27000000", "0301ff", "1008ff", "1001", "2800")) {
            assertThatThrownBy(() -> Vectors.parse(
                            new BsonBinary((byte) 9, HexFormat.of().parseHex(data)), "v"))
                    .hasMessageContaining("well-formed");
        }
    }
}
