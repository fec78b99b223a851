package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonInt32;
import org.ostraca.base.bson.Doc;
import org.ostraca.simulation.checker.Op;

/**
 * Points that each have one writer, who moves and deletes them and searches after every step. A search must find the writer's
 * own points where its acknowledged writes have left them, whatever the segments have taken in by then.
 */
final class NearestPoints extends Workload {
    private static final int WRITERS = 2;
    private static final int POINTS_EACH = 30;
    private static final int WANTED = 3;
    private static final int SIDE = 1_000;

    private final String points = collection("points");
    private final History<Integer> writes = history("vector writes");
    private final History<List<Integer>> searches = history("vector searches");
    private final List<String> anomalies = Collections.synchronizedList(new ArrayList<>());
    private final List<Writer> writers =
            IntStream.range(0, WRITERS).mapToObj(Writer::new).toList();

    NearestPoints(Driver driver) {
        super(driver);
        patient.run(Session.DATABASE, doc().add("createSearchIndexes", points).add("indexes", BsonArray.parse("""
            [{name: 'v', type: 'vectorSearch', definition: {fields: [
              {type: 'vector', path: 'v', numDimensions: 2, similarity: 'euclidean'}, {type: 'filter', path: 'writer'}]}}]
            """)));
        addClients(WRITERS, 200, false, (number, session, random) -> writers.get(number)
                .step(session, random));
    }

    /** What one writer knows. After a write with an unknown outcome it gives the point up, since that may still happen. */
    private final class Writer {
        private final int number;
        private final Map<Integer, Integer> places = new TreeMap<>();
        private final List<BsonInt32> givenUp = new ArrayList<>();
        private final int[] ids = new int[POINTS_EACH];

        Writer(int number) {
            this.number = number;
            Arrays.setAll(ids, position -> position * WRITERS + number);
        }

        void step(Session session, Random random) {
            int position = random.nextInt(POINTS_EACH);
            int id = ids[position];
            int place = random.nextInt(SIDE);
            boolean deletes = random.nextInt(4) == 0;
            Op<Integer> write = writes.record(number, id, () -> {
                if (deletes) {
                    session.findOneAndDelete(points, identity(id).build());
                } else {
                    session.upsertEach(
                            points,
                            List.of(identity(id).build()),
                            doc().add("$set", doc().add("writer", number).add("v", vector(place))));
                }
                return id;
            });
            places.remove(id);
            if (write.outcome() != Op.Outcome.OK) {
                givenUp.add(new BsonInt32(id));
                ids[position] += WRITERS * POINTS_EACH;
            } else if (!deletes) {
                places.put(id, place);
            }
            search(session, random.nextBoolean() ? place : random.nextInt(SIDE), random.nextBoolean());
        }

        /** With candidates enough for all its points, an approximate search has the right answer too. */
        void search(Session session, int from, boolean exact) {
            Doc filter = doc().add("writer", number)
                    .add(
                            "k",
                            givenUp.isEmpty()
                                    ? null
                                    : doc().addArray("$nin", givenUp).build());
            Doc search = doc().add("index", "v")
                    .add("path", "v")
                    .add("queryVector", vector(from))
                    .add("limit", WANTED)
                    .add("filter", filter)
                    .add(
                            exact ? "exact" : "numCandidates",
                            exact ? BsonBoolean.TRUE : new BsonInt32(POINTS_EACH + givenUp.size()));
            Op<List<Integer>> found =
                    searches.record(number, List.of(), () -> session
                            .aggregate(
                                    points,
                                    List.of(doc().add("$vectorSearch", search).build()),
                                    2,
                                    Session.Source.PRIMARY)
                            .stream()
                            .map(point -> Math.abs(
                                    point.getArray("v").get(0).asInt32().getValue() - from))
                            .toList());
            List<Integer> expected = places.values().stream()
                    .map(place -> Math.abs(place - from))
                    .sorted()
                    .limit(WANTED)
                    .toList();
            if (found.outcome() == Op.Outcome.OK && !found.value().equals(expected)) {
                anomalies.add("A vector search should have found the distances " + expected + ": " + found);
            }
        }
    }

    private static BsonArray vector(int place) {
        return new BsonArray(List.of(new BsonInt32(place), new BsonInt32(1)));
    }

    @Override
    List<String> checkResults() {
        for (int from = 0; from < SIDE; from += SIDE / 10) {
            for (Writer writer : writers) {
                writer.search(patient, from, false);
            }
        }
        return List.copyOf(anomalies);
    }
}
