package org.ostraca.tools.demo;

import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Accumulators;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.Updates;
import java.io.PrintWriter;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import me.tongfei.progressbar.ProgressBar;
import org.bson.Document;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;
import org.ostraca.tools.ProgressBars;

/** The demo's steps. Every figure that it prints comes from the cluster. */
final class Demo {
    private static final String DATABASE = "ostraca_demo";
    private static final int BATCH = 1_000;
    private static final int MOST_LOOKUPS = 5_000;
    private static final int BAR_WIDTH = 30;

    private final MongoDatabase admin;
    private final MongoDatabase database;
    private final MongoCollection<Document> food;
    private final String namespace;
    private final int documents;
    private final PrintWriter out;

    /** It takes the first name that is free, so it never touches what is there. */
    Demo(MongoClient client, int documents, PrintWriter out) {
        this.documents = documents;
        this.out = out;
        admin = client.getDatabase("admin");
        database = client.getDatabase(DATABASE);
        Set<String> taken = database.listCollectionNames().into(new HashSet<>());
        food = database.getCollection(IntStream.iterate(1, n -> n + 1)
                .mapToObj(n -> n == 1 ? "food" : "food_" + n)
                .filter(name -> !taken.contains(name))
                .findFirst()
                .orElseThrow());
        namespace = food.getNamespace().getFullName();
    }

    /** Returns whether the data came through whole. */
    boolean run() {
        say("1. Loading %,d foods into %s, sharded by foodGroup", documents, namespace);
        load();
        say("%n2. Looking foods up at random. partitionStats says:");
        lookUpAndReport();
        say("%n3. analyzeShardKey compares that key with _id:");
        analyze("foodGroup");
        analyze("_id");
        say("%n4. Resharding by _id, while a client keeps updating");
        long updates = reshard();
        Document found = requireNonNull(food.aggregate(
                        List.of(Aggregates.group(0, Accumulators.sum("foods", 1), Accumulators.sum("views", "$views"))))
                .first());
        say(
                "   It made %,d updates. The collection has %,d of them, in %,d foods.",
                updates, number(found, "views"), number(found, "foods"));
        say("%n5. Looking foods up again. partitionStats says:");
        lookUpAndReport();
        say(
                "%nThe collection stays. To remove it: db.getSiblingDB(\"%s\").%s.drop()",
                DATABASE, food.getNamespace().getCollectionName());
        return number(found, "views") == updates && number(found, "foods") == documents;
    }

    private void load() {
        admin.runCommand(withKey("shardCollection", "foodGroup"));
        try (ProgressBar bar = ProgressBars.start("   Loading", documents)) {
            for (int from = 0; from < documents; from += BATCH) {
                List<Document> batch = IntStream.range(from, Math.min(documents, from + BATCH))
                        .mapToObj(Foods::food)
                        .toList();
                food.insertMany(batch, new InsertManyOptions().ordered(false));
                bar.stepBy(batch.size());
            }
        }
    }

    private Document anyFood() {
        return Foods.filter(SystemEnv.INSTANCE.random().nextInt(documents));
    }

    private void lookUpAndReport() {
        IntStream.range(0, Math.min(documents, MOST_LOOKUPS)).parallel().forEach(lookup -> food.find(anyFood())
                .first());
        Document stats = database.runCommand(
                new Document("partitionStats", food.getNamespace().getCollectionName()));
        for (Document shard : stats.getList("shards", Document.class)) {
            long held = number(shard, "documents");
            String filled = "#".repeat((int) (BAR_WIDTH * held / documents));
            say(
                    "   %-10s %s %,9d foods %,7d operations/s",
                    shard.getString("shard"),
                    filled + ".".repeat(Math.max(0, BAR_WIDTH - filled.length())),
                    held,
                    number(shard, "opsPerSecond"));
        }
        warnings(stats);
    }

    private void analyze(String field) {
        Document analysis = admin.runCommand(withKey("analyzeShardKey", field));
        long fullest = analysis.getList("spread", Document.class).stream()
                .mapToLong(shard -> number(shard, "documents"))
                .max()
                .orElseThrow();
        Document values = analysis.get("keyCharacteristics", Document.class);
        say(
                "   %s: %,d values, %d%% of the foods on the fullest shard, %d%% of the queries on one shard",
                field,
                number(values, "numDistinctValues"),
                100 * fullest / number(values, "numDocsSampled"),
                number(analysis.get("readDistribution", Document.class), "percentageOfSingleShardReads"));
        warnings(analysis);
    }

    /** Returns how many updates were acknowledged meanwhile. */
    private long reshard() {
        CompletableFuture<Document> reshard =
                CompletableFuture.supplyAsync(() -> admin.runCommand(withKey("reshardCollection", "_id")));
        long updates = 0;
        Deadline sinceRefresh = new Deadline(SystemEnv.INSTANCE, 0);
        try (ProgressBar bar = ProgressBars.start("   Resharding", documents)) {
            while (!reshard.isDone()) {
                updates += food.updateOne(anyFood(), Updates.inc("views", 1)).getModifiedCount();
                if (sinceRefresh.elapsedMillis() > ProgressBars.REFRESH_MILLIS) {
                    admin.runCommand(new Document("currentOp", 1)
                                    .append("desc", "resharding")
                                    .append("ns", namespace))
                            .getList("inprog", Document.class)
                            .forEach(job ->
                                    bar.stepTo(number(job, "documentsCopied")).setExtraMessage(job.getString("phase")));
                    sinceRefresh.restart(0);
                }
            }
            reshard.join();
            bar.stepTo(documents).setExtraMessage("done");
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        return updates;
    }

    private Document withKey(String command, String field) {
        return new Document(command, namespace).append("key", new Document(field, "hashed"));
    }

    private void warnings(Document reply) {
        List<String> warnings = reply.getList("warnings", String.class);
        warnings.forEach(warning -> say("     ! %s", warning));
        if (warnings.isEmpty()) {
            say("     No warnings");
        }
    }

    private static long number(Document document, String field) {
        return document.get(field, Number.class).longValue();
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation's library is not a dependency.
    private void say(String format, Object... arguments) {
        out.println(String.format(Locale.ROOT, format, arguments));
        out.flush();
    }
}
