package org.ostraca.bench.workload;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/** The time series that the series workloads share: sensors that each report ten numbers every ten seconds. */
public final class Sensors {
    private static final int SENSORS = 1_000;
    private static final int MEASUREMENTS = 5_000_000;
    private static final int LOADERS = 4;
    private static final int TICKS_PER_BATCH = 40;
    private static final int READERS = 8;
    private static final long START_MILLIS = 1_767_225_600_000L;
    private static final long TICK_MILLIS = 10_000;
    private static final int TICKS_PER_HOUR = 360;
    private static final List<String> FIELDS = List.of(
            "temperature", "humidity", "pressure", "wind", "rain", "light", "noise", "dust", "voltage", "current");

    /** One period of a wave, in hundredths. */
    private static final int[] WAVE = IntStream.range(0, 8_640)
            .map(tick -> (int) (5_000 + 3_000 * Math.sin(2 * Math.PI * tick / 8_640)))
            .toArray();

    private final Trial trial;
    private final int ticks;
    private final MongoCollection<BsonDocument> collection;
    private boolean loaded;

    /** The trial's database is theirs, for as long as any workload runs. */
    public Sensors(Trial trial) {
        this.trial = trial;
        ticks = Math.max(1, trial.scaled(MEASUREMENTS) / SENSORS);
        collection = trial.database().getCollection("sensors", BsonDocument.class);
    }

    /** A daily wave with noise of up to 1, to two decimals. */
    private static double value(int sensor, int tick, int field) {
        long mixed = (((long) sensor * FIELDS.size() + field) << Integer.SIZE | tick) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ mixed >>> 29) * 0xBF58476D1CE4E5B9L;
        return (WAVE[(tick + sensor * 37 + field * 811) % WAVE.length] + (mixed >>> 40) % 201 - 100) / 100.0;
    }

    private static BsonString nameOf(int sensor) {
        return new BsonString("sensor-" + sensor);
    }

    private static int sensorOf(BsonString name) {
        return Integer.parseInt(name.getValue().substring("sensor-".length()));
    }

    private static BsonDateTime timeOf(int tick) {
        return new BsonDateTime(START_MILLIS + tick * TICK_MILLIS);
    }

    /** The driver adds an {@code _id}. */
    private static BsonDocument measurement(int sensor, int tick) {
        BsonDocument measurement = new BsonDocument("at", timeOf(tick)).append("sensor", nameOf(sensor));
        for (int field = 0; field < FIELDS.size(); field++) {
            measurement.put(FIELDS.get(field), new BsonDouble(value(sensor, tick, field)));
        }
        return measurement;
    }

    /** Each client sends the measurements of its own sensors, in the order of time. */
    List<Figure> load() {
        collection.drop();
        trial.client()
                .getDatabase("admin")
                .runCommand(new Document(
                                "shardCollection", collection.getNamespace().getFullName())
                        .append("key", new Document("sensor", "hashed"))
                        .append("timeseries", new Document("timeField", "at").append("metaField", "sensor")));
        collection.createIndex(new Document("sensor", 1).append("at", -1));
        Clients.Run run = new Clients(LOADERS, loader -> {
                    for (int from = 0; from < ticks; from += TICKS_PER_BATCH) {
                        List<BsonDocument> batch = new ArrayList<>();
                        for (int tick = from; tick < Math.min(ticks, from + TICKS_PER_BATCH); tick++) {
                            for (int sensor = (int) loader; sensor < SENSORS; sensor += LOADERS) {
                                batch.add(measurement(sensor, tick));
                            }
                        }
                        collection.insertMany(batch, new InsertManyOptions().ordered(false));
                    }
                })
                .runTimes(LOADERS);
        WrongAnswer.checkNumber("The number of measurements", (long) ticks * SENSORS, collection.countDocuments());
        loaded = true;
        return List.of(new Figure("measurements/s", ticks * SENSORS / run.seconds()));
    }

    private MongoCollection<BsonDocument> collection() {
        if (!loaded) {
            load();
        }
        return collection;
    }

    List<Figure> hourOfOne(Trial own) {
        MongoCollection<BsonDocument> sensors = collection();
        int length = Math.min(ticks, TICKS_PER_HOUR);
        return own.requests(READERS, random -> {
            int sensor = random.nextInt(SENSORS);
            int from = random.nextInt(ticks - length + 1);
            List<RawBsonDocument> found = sensors.find(
                            Filters.and(
                                    Filters.eq("sensor", nameOf(sensor)),
                                    Filters.gte("at", timeOf(from)),
                                    Filters.lt("at", timeOf(from + length))),
                            RawBsonDocument.class)
                    .sort(new Document("at", 1))
                    .batchSize(length + 1)
                    .into(new ArrayList<>());
            WrongAnswer.checkNumber("The number of measurements in an hour", length, found.size());
            int checked = random.nextInt(length);
            check(sensor, from + checked, found.get(checked));
        });
    }

    private static void check(int sensor, int tick, BsonDocument found) {
        BsonDocument fields = new BsonDocument();
        fields.putAll(found);
        fields.remove("_id");
        WrongAnswer.check("A measurement", measurement(sensor, tick), fields);
    }

    List<Figure> lastPoints(Trial own) {
        MongoCollection<BsonDocument> sensors = collection();
        Document top = new Document("sortBy", new Document("sensor", 1).append("at", -1)).append("output", "$$ROOT");
        List<Document> pipeline = List.of(
                new Document("$group", new Document("_id", "$sensor").append("last", new Document("$top", top))));
        return own.requests(1, random -> {
            BitSet seen = new BitSet();
            for (BsonDocument last : sensors.aggregate(pipeline)) {
                int sensor = sensorOf(last.getString("_id"));
                seen.set(sensor);
                check(sensor, ticks - 1, last.getDocument("last"));
            }
            WrongAnswer.checkNumber("The number of last points", SENSORS, seen.cardinality());
        });
    }

    /** The mean of each of the ten numbers. One of them is checked in each group. */
    List<Figure> hourlyMeans(Trial own) {
        MongoCollection<BsonDocument> sensors = collection();
        Document group = new Document(
                "_id", Document.parse("{sensor: '$sensor', hour: {$dateTrunc: {date: '$at', unit: 'hour'}}}"));
        FIELDS.forEach(field -> group.append(field, new Document("$avg", "$" + field)));
        return own.requests(1, random -> {
            long groups = 0;
            for (BsonDocument means : sensors.aggregate(List.of(new Document("$group", group)))) {
                int sensor = sensorOf(means.getDocument("_id").getString("sensor"));
                int from =
                        (int) ((means.getDocument("_id").getDateTime("hour").getValue() - START_MILLIS) / TICK_MILLIS);
                int field = random.nextInt(FIELDS.size());
                double expected = IntStream.range(from, Math.min(ticks, from + TICKS_PER_HOUR))
                        .mapToDouble(tick -> value(sensor, tick, field))
                        .average()
                        .orElseThrow();
                if (Math.abs(means.getDouble(FIELDS.get(field)).getValue() - expected) > 1e-9) {
                    throw new WrongAnswer("The mean " + FIELDS.get(field) + " of " + means + " is not " + expected);
                }
                groups++;
            }
            WrongAnswer.checkNumber(
                    "The number of hours", (long) SENSORS * ((ticks + TICKS_PER_HOUR - 1) / TICKS_PER_HOUR), groups);
        });
    }

    /** What the collection and its indexes take in the server's files. */
    List<Figure> disk() {
        String name = collection().getNamespace().getCollectionName();
        MongoDatabase admin = trial.client().getDatabase("admin");
        // MongoDB reports the size of its last checkpoint.
        if (admin.runCommand(new Document("listCommands", 1))
                .get("commands", Document.class)
                .containsKey("fsync")) {
            admin.runCommand(new Document("fsync", 1));
        }
        Document stats = trial.database().runCommand(new Document("collStats", name));
        double bytes = stats.get("storageSize", Number.class).doubleValue()
                + stats.get("totalIndexSize", Number.class).doubleValue();
        return List.of(new Figure("bytes a measurement", bytes / ticks / SENSORS));
    }
}
