package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Commands with a value swapped, dropped or repeated get an answer or an error of their own, never an internal one. */
class CommandFuzzTest {
    private static final long SEED = Long.getLong("fuzz.seed", 7);
    private static final int CASES = Integer.getInteger("fuzz.cases", 4_000);

    private static final BsonArray ODD_VALUES = BsonArray.parse("""
            [null, true, 0, -1, 1.5, 2147483647, {$numberLong: '9223372036854775807'}, {$numberLong: '-9223372036854775808'},
             {$numberDouble: 'NaN'}, {$numberDouble: '-Infinity'}, {$numberDecimal: '1E+6000'}, '', '$', '$$', 'a.', '$a.b', 'é\\u0000',
             {}, [], [[]], [null], [{}], {a: {}}, {'': 1}, {$x: 1}, {$minKey: 1}, {$undefined: true}, {$date: -1},
             {$timestamp: {t: 0, i: 0}}, {$regularExpression: {pattern: '(', options: ''}}, {$binary: {base64: '', subType: '04'}}]""");

    private static final BsonArray COMMANDS = BsonArray.parse("""
            [{find: 'c', filter: {k: {$in: [1, 2]}, a: {$elemMatch: {b: {$gt: 1}}}, $or: [{s: {$not: {$size: 1}}}, {n: {$mod: [2, 1]}}]},
              projection: {a: {$slice: [0, 1]}, x: {$add: ['$n', 1]}}, sort: {n: -1}, skip: 1, limit: 2, batchSize: 5, hint: {n: 1},
              collation: {locale: 'fr', strength: 2}, let: {v: 1}, readConcern: {level: 'majority'}},
             {find: 'c', min: {n: 0}, max: {n: 9}, hint: 'n_1', returnKey: true, singleBatch: true, $readPreference: {mode: 'nearest', tags: [{}]}},
             {find: 'c', filter: {$jsonSchema: {required: ['n'], properties: {n: {bsonType: 'int', minimum: 0}}}, n: {$bitsAnySet: [0]},
              p: {$geoWithin: {$geometry: {type: 'Polygon', coordinates: [[[0, 0], [0, 5], [5, 5], [0, 0]]]}}}}},
             {insert: 'w', documents: [{k: 1, a: [{b: 2}]}], ordered: false, writeConcern: {w: 'majority', wtimeout: 5}},
             {update: 'w', updates: [{q: {k: 1}, u: {$set: {'a.$[e].b': 3}, $inc: {n: 1}, $push: {l: {$each: [1], $slice: 2, $position: 0}}},
              arrayFilters: [{'e.b': 2}], multi: false, upsert: true}, {q: {k: 2}, u: [{$set: {n: '$$v'}}], c: {v: 1}}]},
             {delete: 'w', deletes: [{q: {k: 1}, limit: 1, collation: {locale: 'en'}}]},
             {findAndModify: 'w', query: {k: 3}, sort: {n: 1}, update: {$rename: {x: 'y'}, $bit: {f: {or: 1}}}, fields: {n: 1}, new: true},
             {count: 'c', query: {n: {$type: ['int']}}, skip: 1, limit: 2}, {distinct: 'c', key: 'a.b', query: {}},
             {aggregate: 'c', cursor: {batchSize: 9}, pipeline: [{$unwind: {path: '$a', includeArrayIndex: 'i'}},
              {$lookup: {from: 'c', localField: 'n', foreignField: 'k', as: 'j', let: {v: '$n'}, pipeline: [{$limit: 1}]}},
              {$group: {_id: '$k', t: {$topN: {n: 2, sortBy: {n: 1}, output: '$s'}}, p: {$percentile: {input: '$n', p: [0.5], method: 'approximate'}}}},
              {$bucket: {groupBy: '$_id', boundaries: [0, 2], default: 'x'}}, {$facet: {f: [{$sample: {size: 1}}, {$count: 'n'}]}}]},
             {aggregate: 'c', cursor: {}, pipeline: [{$setWindowFields: {sortBy: {n: 1}, output: {w: {$sum: '$n', window: {documents: [-1, 1]}},
              h: {$shift: {output: '$n', by: 1}}}}}, {$densify: {field: 'n', range: {step: 1, bounds: 'full'}}}, {$bucketAuto: {groupBy: '$n', buckets: 2}}]},
             {aggregate: 'c', cursor: {}, pipeline: [{$project: {a: {$substrCP: ['$s', 0, 1]}, b: {$round: ['$n', 1]}, c: {$slice: ['$a', 0, 1]},
              d: {$dateTrunc: {date: '$d', unit: 'week', binSize: 2, timezone: '+01:00'}}, e: {$convert: {input: '$n', to: 'date', onError: 0}},
              f: {$dateAdd: {startDate: '$d', unit: 'month', amount: 1}}, g: {$dateFromParts: {year: 2000, day: 3}}}}]},
             {aggregate: 'c', cursor: {}, pipeline: [{$changeStream: {fullDocument: 'updateLookup', resumeAfter: {_data: '00'}}}]},
             {explain: {find: 'c', filter: {n: 1}}, verbosity: 'executionStats'},
             {create: 'v', viewOn: 'c', pipeline: [{$match: {}}]}, {create: 'p', capped: true, size: 4096, max: 5, validator: {n: 1}},
             {createIndexes: 'i', indexes: [{key: {a: 1}, name: 'a', partialFilterExpression: {a: {$gt: 0}}, expireAfterSeconds: 9, v: 2}]},
             {collMod: 'i', index: {name: 'a', hidden: true}}, {dropIndexes: 'i', index: {a: 1}}, {listIndexes: 'c', cursor: {batchSize: 9}},
             {listCollections: 1, filter: {name: 'c'}, nameOnly: true}, {collStats: 'c', scale: 2}, {dbStats: 1, scale: 2},
             {getMore: {$numberLong: '5'}, collection: 'c', batchSize: 1}, {killCursors: 'c', cursors: [{$numberLong: '5'}]},
             {hello: 1, compression: ['zlib'], saslSupportedMechs: 'a.b', speculativeAuthenticate: {saslStart: 1, mechanism: 'SCRAM-SHA-256',
              payload: {$binary: {base64: 'biwsbj1hLHI9Yg==', subType: '00'}}, db: 'admin'}},
             {saslStart: 1, mechanism: 'SCRAM-SHA-1', payload: {$binary: {base64: 'biwsbj1hLHI9Yg==', subType: '00'}}, options: {skipEmptyExchange: true}},
             {createRole: 'r', roles: [{role: 'read', db: 'x'}], privileges: [{resource: {db: 'x', collection: ''}, actions: ['find']}]},
             {usersInfo: [{user: 'u', db: 'x'}], showPrivileges: true}, {partitionStats: 'c'},
             {endSessions: [{id: {$binary: {base64: 'AAAAAAAAAAAAAAAAAAAAAA==', subType: '04'}}}]}]""");

    private final Random random = new Random(SEED);

    @Test
    void noMangledCommandGivesAnInternalError() {
        try (LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 2)) {
            MongoCollection<Document> c = cluster.sharded("k");
            c.createIndex(doc("{n: 1}"));
            c.insertMany(IntStream.range(0, 4)
                    .mapToObj(i -> doc("{k: %d, n: %d, s: 'x', d: {$date: 0}, a: [{b: 2}], p: [1, 2]}", i, i))
                    .toList());
            Map<String, String> internal = new TreeMap<>();
            int answered = 0;
            for (int i = 0; i < CASES; i++) {
                BsonDocument command = COMMANDS.get(random.nextInt(COMMANDS.size()))
                        .asDocument()
                        .clone();
                mangle(command);
                try {
                    if (cluster.databaseOf(c).runCommand(command).get("writeErrors") instanceof List<?> errors) {
                        errors.stream()
                                .filter(error -> ((Document) error).getInteger("code") == 1)
                                .forEach(error -> internal.put(error.toString(), command.toJson()));
                    }
                    answered++;
                } catch (MongoCommandException e) {
                    if (e.getCode() == 1) {
                        internal.put(e.getErrorMessage(), command.toJson());
                    }
                }
            }
            assertThat(internal).as("seed %d", SEED).isEmpty();
            assertThat(answered).as("commands that stayed valid").isBetween(CASES / 20, CASES / 2);
        }
    }

    private void mangle(BsonDocument command) {
        List<Consumer<BsonValue>> places = new ArrayList<>();
        collectPlaces(command, places);
        places.get(random.nextInt(places.size())).accept(ODD_VALUES.get(random.nextInt(ODD_VALUES.size())));
    }

    private void collectPlaces(BsonValue value, List<Consumer<BsonValue>> places) {
        if (value instanceof BsonDocument document) {
            document.forEach((name, inner) -> {
                places.add(odd -> {
                    if (document.size() > 1 && random.nextInt(8) == 0) {
                        document.remove(name);
                    } else {
                        document.put(name, odd);
                    }
                });
                collectPlaces(inner, places);
            });
        } else if (value instanceof BsonArray array) {
            places.add(odd -> array.add(array.isEmpty() || random.nextBoolean() ? odd : array.get(0)));
            IntStream.range(0, array.size()).forEach(index -> places.add(odd -> array.set(index, odd)));
            array.forEach(inner -> collectPlaces(inner, places));
        }
    }
}
