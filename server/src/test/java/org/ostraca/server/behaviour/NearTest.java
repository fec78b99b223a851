package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Searches by distance, on a collection that lies on three shards. Stop i is i hundredths of a degree east of zero. */
class NearTest {
    private static final int STOPS = 600;
    private static final double METRES_BETWEEN_STOPS = 1113.188;

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static MongoCollection<Document> stops;

    @BeforeAll
    static void load() {
        stops = CLUSTER.sharded("_id");
        stops.createIndex(doc("{at: '2dsphere'}"));
        stops.createIndex(doc("{grid: '2d'}"));
        stops.insertMany(IntStream.range(0, STOPS)
                .mapToObj(i -> doc(
                        "{_id: %d, odd: %d, at: {type: 'Point', coordinates: [%s, 0]}, grid: [%s, 0]}",
                        i, i % 2, i / 100.0, i / 100.0))
                .toList());
    }

    private static List<Integer> ids(Iterable<Document> found) {
        return all(found).stream().map(stop -> stop.getInteger("_id")).toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{at: {$near: {$geometry: {type: 'Point', coordinates: [3.002, 0]}}}}",
                "{at: {$nearSphere: [3.002, 0]}}",
                "{grid: {$near: [3.002, 0]}}",
                "{grid: {$nearSphere: [3.002, 0]}}"
            })
    void theNearestComeFirst(String filter) {
        assertThat(ids(stops.find(doc(filter)).skip(1).limit(4).projection(doc("{_id: 1}"))))
                .containsExactly(301, 299, 302, 298);
        assertThat(ids(stops.find(doc(filter))))
                .hasSize(STOPS)
                .startsWith(300, 301)
                .endsWith(599, 1, 0);
        assertThat(ids(stops.find(doc(filter).append("_id", doc("{$lt: 9}"))).limit(2)))
                .containsExactly(8, 7);
        assertThat(stops.findOneAndUpdate(doc(filter), doc("{$set: {seen: true}}")))
                .containsEntry("_id", 300);
    }

    @Test
    void aLimitStopsTheSearchEarly() {
        Document stats = stops.find(doc("{at: {$nearSphere: [3, 0]}}"))
                .limit(2)
                .explain(ExplainVerbosity.EXECUTION_STATS)
                .get("executionStats", Document.class);
        assertThat(stats.getInteger("nReturned")).isEqualTo(2);
        assertThat(stats.getInteger("totalDocsExamined")).isLessThan(STOPS / 5);
    }

    @Test
    void geoNearMeasuresAndKeepsItsOrderThroughLaterStages() {
        String near = """
            {$geoNear: {near: {type: 'Point', coordinates: [0, 0]}, key: 'at', query: {odd: 1}, minDistance: 2000,
                        maxDistance: 9000, distanceField: 'way.km', distanceMultiplier: 0.001, includeLocs: 'way.to'}}""";
        List<Document> found = all(stops.aggregate(docs("[" + near + ", {$project: {way: 1}}]")));
        assertThat(ids(found)).containsExactly(3, 5, 7);
        Document way = found.get(0).get("way", Document.class);
        assertThat(way.getDouble("km")).isCloseTo(3 * METRES_BETWEEN_STOPS / 1000, within(1e-4));
        assertThat(way.get("to")).isEqualTo(doc("{type: 'Point', coordinates: [0.03, 0]}"));
        assertThat(all(stops.aggregate(docs("[" + near + ", {$group: {_id: null, ids: {$push: '$_id'}}}]"))))
                .isEqualTo(docs("[{_id: null, ids: [3, 5, 7]}]"));
    }

    @Test
    void aLookupSearchesAroundEachDocument() {
        assertThat(all(stops.aggregate(docs("""
            [{$match: {_id: {$in: [0, 599]}}}, {$sort: {_id: 1}},
             {$lookup: {from: 'c', let: {here: '$grid'}, as: 'next',
                        pipeline: [{$geoNear: {near: '$$here', distanceField: 'd'}}, {$limit: 2}, {$project: {_id: 1}}]}},
             {$project: {next: '$next._id'}}]
            """))))
                .isEqualTo(docs("[{_id: 0, next: [0, 1]}, {_id: 599, next: [599, 598]}]"));
    }

    @Test
    void aSearchNeedsItsIndexAndTheFirstPlace() {
        assertFails(291, "unable to find index", () -> stops.find(doc("{other: {$near: [0, 0]}}"))
                .first());
        assertFails(40603, "first stage", () -> stops.aggregate(
                        docs("[{$limit: 1}, {$geoNear: {near: [0, 0], distanceField: 'd'}}]"))
                .first());
    }
}
