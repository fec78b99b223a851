package org.ostraca.server.behaviour;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.shard.Salvage;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.StoreFiles;
import org.ostraca.wire.ClientPort;

/** A lone replica with a damaged file has all its data, or refuses to start until it is told to lose some. */
class DamagedFolderTest {
    private static final long SEED = Long.getLong("damage.seed", 7);
    private static final int CHECKPOINTED = 1_000;
    private static final int DOCUMENTS = 1_200;
    private static final String SHARD = "raft/" + Damage.uuidOf("shard-1");

    /** For each engine, a folder as a crash and as a clean stop leave it. Its log starts at a checkpoint. */
    @TempDir
    static Path images;

    @TempDir
    Path scratch;

    @BeforeAll
    static void makeImages() {
        List.of(EngineKind.ROCKSDB, EngineKind.MAPDB).parallelStream().forEach(engine -> {
            Path folder = images.resolve(engine + "-stopped");
            try (Parts parts = new Parts()) {
                MongoCollection<Document> items = start(folder, engine, parts);
                items.createIndex(doc("{copy: 1}"));
                items.insertMany(IntStream.range(0, CHECKPOINTED)
                        .mapToObj(DamagedFolderTest::item)
                        .toList());
                forceCheckpoint(parts, folder);
                IntStream.range(CHECKPOINTED, DOCUMENTS).forEach(id -> items.insertOne(item(id)));
                Damage.copy(folder, images.resolve(engine + "-crashed"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static void forceCheckpoint(Parts parts, Path folder) {
        MongoCollection<Document> large =
                parts.find(MongoClient.class).orElseThrow().getDatabase("shop").getCollection("large");
        IntStream.range(0, 10).forEach(id -> large.insertOne(new Document("bytes", new byte[1_000_000])));
        large.drop();
        Shards.await(() ->
                Damage.files(folder, SHARD + "/current/log_(0-.*|inprogress_0)").isEmpty());
    }

    private static Document item(int id) {
        return new Document("_id", id).append("copy", id).append("text", ("text " + id).repeat(100));
    }

    private static MongoCollection<Document> start(Path folder, EngineKind engine, Parts parts) throws IOException {
        String uri = SingleProcess.start(
                new SingleProcess.Settings(
                        ClientPort.plain(new InetSocketAddress("127.0.0.1", 0)),
                        folder,
                        engine,
                        1,
                        Retention::standard),
                Authentication.OFF,
                parts);
        return parts.add(MongoClients.create(uri)).getDatabase("shop").getCollection("items");
    }

    private Path copyOf(String image) throws IOException {
        StoreFiles.deleteTree(scratch.resolve("data"));
        return Damage.copy(images.resolve(image), scratch.resolve("data"));
    }

    /** The documents that a folder starts with, after checking that its index and counts agree and it takes writes. */
    private static List<Integer> contents(Path folder) throws IOException {
        try (Parts parts = new Parts()) {
            MongoCollection<Document> items = start(folder, null, parts);
            List<Document> found = all(items.find().sort(doc("{_id: 1}")));
            assertThat(found).allSatisfy(item -> assertThat(item).isEqualTo(item(item.getInteger("_id"))));
            assertThat(items.estimatedDocumentCount()).isEqualTo(found.size());
            if (!found.isEmpty()) {
                assertThat(all(items.find(doc("{copy: {$gte: 0}}")).hint(doc("{copy: 1}"))))
                        .isEqualTo(found);
            }
            items.insertOne(item(-1));
            return found.stream().map(item -> item.getInteger("_id")).toList();
        }
    }

    private static List<Integer> firstIds(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    /** Returns the refusal. */
    private static String assertRefused(Path folder, Path damaged) throws IOException {
        Map<Path, UUID> before = Damage.digests(folder);
        Throwable refusal = catchThrowable(() -> contents(folder));
        assertThat(refusal)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContainingAll(damaged.toString(), "ostraca restore", "ostraca salvage --data " + folder);
        assertThat(Damage.digests(folder)).isEqualTo(before);
        return refusal.getMessage();
    }

    private static String salvage(Path folder) throws IOException {
        List<String> lines = new ArrayList<>();
        Salvage.run(folder, lines::add);
        return String.join("\n", lines);
    }

    @ParameterizedTest
    @CsvSource({"ROCKSDB-crashed, ZEROED_SECTOR", "MAPDB-crashed, TRUNCATED"})
    void damageInTheOpenSegmentLosesNothingUnlessTheOperatorSaysSo(String image, Damage damage) throws IOException {
        Path folder = copyOf(image);
        Path segment = Damage.files(folder, SHARD + "/current/log_inprogress.*").get(0);
        damage.inflict(segment, Damage.usedBytes(segment) - 20_000);

        String refusal = assertRefused(folder, segment);
        String report = salvage(folder);
        List<Integer> kept = contents(folder);
        assertThat(kept).hasSizeBetween(CHECKPOINTED, DOCUMENTS - 1).isEqualTo(firstIds(kept.size()));
        int lost = Integer.parseInt(report.replaceAll("shard-1 has lost the last (\\d+) entries.*", "$1"));
        assertThat(lost).isBetween(DOCUMENTS - kept.size(), DOCUMENTS - kept.size() + 5);
        assertThat(refusal).contains("at most the last " + lost + " entries");
    }

    @Test
    void aDamagedBlockLosesOnlyItsDocuments() throws IOException {
        Path folder = copyOf("ROCKSDB-crashed");
        Path table = tableWithDocuments(folder);
        Damage.ZEROED_SECTOR.inflict(table, Files.readString(table, ISO_8859_1).indexOf("text 500"));

        assertThat(assertRefused(folder, table)).contains("the documents in the blocks that cannot be read");
        String report = salvage(folder);
        List<Integer> kept = contents(folder);
        assertThat(kept).hasSizeBetween(DOCUMENTS - 40, DOCUMENTS - 1);
        assertThat(report).contains("lost " + (DOCUMENTS - kept.size()) + " documents of shop.items");
    }

    private static Path tableWithDocuments(Path folder) throws IOException {
        for (Path table : Damage.files(folder, "shards/.*\\.sst")) {
            if (Files.readString(table, ISO_8859_1).contains("text 500")) {
                return table;
            }
        }
        throw new AssertionError("No table has the documents");
    }

    @ParameterizedTest
    @CsvSource({
        "ROCKSDB-stopped, ostraca.properties, FLIPPED_BIT",
        "ROCKSDB-crashed, shards/shard-1/db/CURRENT, MISSING",
        "MAPDB-stopped, shards/shard-1/data.mapdb, FLIPPED_BIT",
        "MAPDB-stopped, raft/.*/sm/.*/data.mapdb, TRUNCATED"
    })
    void whatIsKeptTwiceIsSalvagedWhole(String image, String name, Damage damage) throws IOException {
        Path folder = copyOf(image);
        Path file = Damage.files(folder, name).get(0);
        damage.inflict(file, new Random(SEED));

        assertThat(assertRefused(folder, file)).contains("loses nothing");
        salvage(folder);
        assertThat(contents(folder)).isEqualTo(firstIds(DOCUMENTS));
    }

    @Test
    void aReplicaWhoseFilesAreAllGoneIsNotTakenForANewOne() throws IOException {
        Path folder = copyOf("ROCKSDB-stopped");
        StoreFiles.deleteTree(folder.resolve("raft"));
        StoreFiles.deleteTree(folder.resolve("shards"));
        assertRefused(folder, folder.resolve(SHARD + ".group"));
    }

    /** {@code -Ddamage.seed} picks other places. */
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    @Tag("long")
    @ParameterizedTest
    @CsvSource({"ROCKSDB-crashed", "ROCKSDB-stopped", "MAPDB-crashed", "MAPDB-stopped"})
    void everyKindOfDamageToEveryFile(String image) throws IOException {
        Random random = new Random(SEED);
        for (Path original : Damage.files(images.resolve(image), ".*")) {
            for (Damage damage : Damage.values()) {
                Path folder = copyOf(image);
                Path file = folder.resolve(images.resolve(image).relativize(original));
                String what = damage.inflict(file, random);
                assertThatCode(() -> checkNoSilentLoss(folder, file))
                        .as("%s, with seed %d", what, SEED)
                        .doesNotThrowAnyException();
            }
        }
    }

    private static void checkNoSilentLoss(Path folder, Path file) throws IOException {
        Map<Path, UUID> before = Damage.digests(folder);
        String refusal;
        try {
            assertThat(contents(folder)).isEqualTo(firstIds(DOCUMENTS));
            return;
        } catch (UncheckedIOException e) {
            refusal = e.getMessage();
        }
        // Where a segment is missing, the one before it may be all that can be named.
        boolean unnamed = !Files.exists(file) && file.getFileName().toString().startsWith("log_");
        assertThat(refusal).contains((unnamed ? file.getParent() : file).toString());
        assertThat(Damage.digests(folder)).isEqualTo(before);
        String report;
        try {
            report = salvage(folder);
        } catch (IOException hopeless) {
            assertThat(refusal).containsAnyOf("cannot go on", "unless too little of it is left");
            return;
        }
        if (refusal.contains("loses nothing") && !refusal.contains("nothing, unless the end")) {
            assertThat(contents(folder)).as(report).isEqualTo(firstIds(DOCUMENTS));
        } else if (contents(folder).size() < DOCUMENTS) {
            assertThat(report).containsPattern("has lost (the last )?[1-9]");
        }
    }
}
