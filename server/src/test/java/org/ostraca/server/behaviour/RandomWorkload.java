package org.ostraca.server.behaviour;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random documents and commands, as JSON. No two stored values are equal but of different types, so any may stand for a group. */
final class RandomWorkload {
    private static final List<String> SCALARS = List.of(
            "0",
            "1",
            "2",
            "3",
            "-1",
            "2.5",
            "{$numberLong: '7'}",
            "{$numberDecimal: '0.25'}",
            "'a'",
            "'ab'",
            "'B'",
            "''",
            "null",
            "true",
            "{$date: '2020-01-01T00:00:00Z'}");
    private static final List<String> PATHS = List.of("a", "a", "a.x", "a.0", "b", "b", "c.x", "k", "k", "_id");
    private static final List<String> WORDS =
            List.of("river", "rivers", "Stone", "the", "walking", "café", "cafe", "mill");

    private final Random random;

    RandomWorkload(long seed) {
        random = new Random(seed);
    }

    /** Only {@code a} holds arrays, so that every index and sort is allowed. */
    String document(int id) {
        return Stream.of(
                        "a: " + value(2),
                        "b: " + scalar(),
                        "c: " + pick("{x: " + scalar() + "}", scalar()),
                        "k: " + scalar(),
                        "n: " + random.nextInt(50),
                        "t: '" + words() + "'")
                .filter(field -> random.nextInt(8) > 0)
                .collect(Collectors.joining(", ", "{_id: " + id + ", ", "}"));
    }

    String index() {
        String key = pick(
                        "{a: %s}",
                        "{b: %s}",
                        "{'a.x': %s}",
                        "{k: 1, a: %s}",
                        "{b: %s, _id: 1}",
                        "{k: %s, b: 1, _id: 1}",
                        "{'c.x': %s, a: 1}",
                        "{n: %s, _id: -1}",
                        "{k: %s, n: 1}",
                        "{b: 1, n: %s, _id: 1}",
                        "{'c.x': 1, b: %s}",
                        "{a: %s, n: 1}",
                        "{'a.0': %s}",
                        "{'$**': %s}")
                .formatted(pick("1", "-1"));
        String options = key.contains("$**")
                ? ""
                : pick(
                        "",
                        "",
                        ", sparse: true",
                        ", partialFilterExpression: {b: {$gte: 1}}",
                        ", collation: {locale: 'en'}");
        return "{key: " + key + options + "}";
    }

    /** A command on the collection {@code c} whose reply is the same for any plan. */
    String command() {
        String collation = pick("", "", "", ", collation: {locale: 'en'}");
        return switch (random.nextInt(32)) {
            case 0 -> "{count: 'c', query: %s, skip: %d%s}".formatted(search(), random.nextInt(3), collation);
            case 1 -> "{distinct: 'c', key: '%s', query: %s}".formatted(pick(PATHS), search());
            case 2 -> "{update: 'c', updates: [{q: %s, u: %s, multi: true}]}".formatted(filter(1), update());
            case 3 ->
                "{findAndModify: 'c', query: %s, sort: %s, update: %s, new: true}"
                        .formatted(search(), sort(), update());
            case 4 ->
                "{find: 'c', filter: {$text: {$search: '%s'}}, projection: {s: {$meta: 'textScore'}}, sort: {s: {$meta: 'textScore'}, _id: 1}, limit: 9}"
                        .formatted(words());
            case 5, 6, 7, 8, 9, 10, 11 ->
                "{find: 'c', filter: %s, sort: %s, projection: %s, skip: %s, limit: %s%s}"
                        .formatted(search(), sort(), projection(), pick("0", "0", "3"), pick("0", "1", "7"), collation);
            case 12, 13, 14, 15, 16, 17 -> page(collation);
            case 18, 19 -> "{count: 'c', query: %s%s}".formatted(narrow(), collation);
            case 20, 21 -> "{distinct: 'c', key: '%s', query: %s}".formatted(pick(PATHS), pick("{}", narrow()));
            case 22, 23 -> firstOfEach();
            default ->
                "{aggregate: 'c', pipeline: [{$match: %s}, %s], cursor: {batchSize: 10000}%s}"
                        .formatted(search(), stages(), collation);
        };
    }

    /** A find that reads little but what an index may hold. */
    private String page(String collation) {
        String field = pick("b", "k", "n", "c.x");
        boolean rising = random.nextBoolean();
        String sort = "{'%s': %d, _id: %2$d}".formatted(field, rising ? 1 : -1);
        String after = "{$or: [{'%1$s': {%2$s: %3$s}}, {'%1$s': %3$s, _id: {%2$s: 40}}]}"
                .formatted(field, rising ? "$gt" : "$lt", pick("1", "2", "20", "'a'"));
        String filter = pick(narrow(), narrow(), after, "{$and: [%s, %s]}".formatted(narrow(), after));
        String projection = pick(
                "{}",
                "{_id: 1}",
                "{'%s': 1}".formatted(field),
                "{_id: 0, b: 1, %s: 1}".formatted(pick("k", "n", "'c.x'")));
        return "{find: 'c', filter: %s, sort: %s, projection: %s, skip: %s, limit: %s%s}"
                .formatted(
                        filter,
                        pick(sort, sort, sort()),
                        projection,
                        pick("0", "0", "2", "65"),
                        pick("0", "1", "5"),
                        collation);
    }

    /** Conditions that compound indexes can bound. */
    private String narrow() {
        String path = pick("a", "b", "b", "k", "k", "c.x");
        String first = pick(
                "'%s': %s".formatted(path, scalar()),
                "'%s': {$in: [%s, %s, %s]}".formatted(path, scalar(), scalar(), scalar()),
                "'%s': %s".formatted(path, condition()),
                "$or: [{'%s': %s}, {b: %s}]".formatted(path, scalar(), condition()),
                expression(path));
        return "{"
                + pick(first, first, first + ", n: " + pick("{$gte: 20}", "{$mod: [3, 1]}", "{$ne: 7}"), "n: {$lt: 4}")
                + "}";
    }

    private String expression(String path) {
        String comparison = "{%s: ['$%s', %s]}".formatted(pick("$eq", "$gt", "$gte", "$lt", "$lte"), path, scalar());
        String among = "{$in: ['$%s', [%s, %s]]}".formatted(pick(PATHS), scalar(), scalar());
        return "$expr: "
                + pick(
                        comparison,
                        comparison,
                        among,
                        "{%s: [%s, %s]}".formatted(pick("$and", "$or"), comparison, among));
    }

    private String firstOfEach() {
        String key = pick("b", "k", "c.x", "a");
        String sort = pick(
                "{'%s': %d, %s_id: %2$d}".formatted(key, random.nextBoolean() ? 1 : -1, pick("", "n: 1, ")), sort());
        return "{aggregate: 'c', pipeline: [{$match: %s}, {$sort: %s}, {$group: {_id: '$%s', f: {$first: '$_id'}, n: {$first: '$n'}}}, {$sort: {f: 1}}], cursor: {batchSize: 10000}}"
                .formatted(pick("{}", narrow()), sort, key);
    }

    private String update() {
        return pick(
                "{$set: {b: " + scalar() + "}}",
                "{$set: {a: " + value(2) + "}}",
                "{$inc: {n: 1}}",
                "[{$set: {b: '$k'}}]",
                "{$set: {t: '" + words() + "'}}");
    }

    private String stages() {
        String each = pick(
                "{$match: " + filter(1) + "}",
                "{$set: {b: {$ifNull: ['$c.x', '$n']}}}",
                "{$unset: 'c'}",
                "{$sort: " + sort() + "}, {$limit: 20}",
                "{$sort: " + sort() + "}, {$skip: 2}");
        return each + ", "
                + switch (random.nextInt(9)) {
                    case 0 -> "{$count: 'n'}";
                    case 1 ->
                        "{$group: {_id: '$%s', s: {$sum: '$n'}, v: {$avg: '$n'}, m: {$max: '$b'}, t: {$topN: {n: 2, output: '$_id', sortBy: %s}}}}, {$sort: {'t.0': 1}}"
                                .formatted(pick(PATHS), sort());
                    case 2 ->
                        "{$sort: %s}, {$group: {_id: '$k', f: {$first: '$_id'}, all: {$push: '$n'}}}, {$sort: {f: 1}}"
                                .formatted(sort());
                    case 3 -> "{$unwind: {path: '$a', includeArrayIndex: 'i'}}, {$sort: {_id: 1, i: 1}}";
                    case 4 ->
                        "{$lookup: {from: 'c', localField: '%s', foreignField: '%s', as: 'j'}}, {$project: {j: {$sortArray: {input: '$j._id', sortBy: 1}}}}, {$sort: {_id: 1}}"
                                .formatted(pick(PATHS), pick(PATHS));
                    case 5 ->
                        "{$setWindowFields: {partitionBy: '$k', sortBy: {_id: 1}, output: {w: {$sum: '$n', window: {documents: [-2, 0]}}}}}, {$sort: {_id: 1}}";
                    case 6 -> "{$facet: {top: [{$sort: %s}, {$limit: 3}], count: [{$count: 'n'}]}}".formatted(sort());
                    case 7 ->
                        "{$unionWith: {coll: 'c', pipeline: [{$match: %s}]}}, {$project: {_id: 1}}, {$sort: {_id: -1}}"
                                .formatted(filter(1));
                    default -> "{$sort: %s}, {$project: {a: 1, size: {$type: '$b'}}}".formatted(sort());
                };
    }

    private String sort() {
        String first = pick("", "a", "a.x", "b", "c.x", "k", "n");
        return "{" + (first.isEmpty() ? "" : "'" + first + "': " + pick("1", "-1") + ", ") + "_id: " + pick("1", "-1")
                + "}";
    }

    private String projection() {
        return pick(
                "{}", "{a: 1}", "{_id: 0, 'a.x': 1, n: 1}", "{b: 0, k: 0}", "{a: {$slice: 1}}", "{z: {$type: '$a'}}");
    }

    private String search() {
        return random.nextInt(8) > 0
                ? filter(2)
                : "{$text: {$search: '%s -%s'}, $and: [%s]}".formatted(words(), pick(WORDS), filter(1));
    }

    private String filter(int depth) {
        return switch (random.nextInt(depth > 0 ? 7 : 4)) {
            case 3 -> "{" + expression(pick(PATHS)) + "}";
            case 4 -> "{$and: [%s, %s]}".formatted(filter(depth - 1), filter(depth - 1));
            case 5, 6 -> "{%s: [%s, %s]}".formatted(pick("$or", "$or", "$nor"), filter(depth - 1), filter(depth - 1));
            default -> "{'%s': %s}".formatted(pick(PATHS), condition());
        };
    }

    private String condition() {
        return switch (random.nextInt(9)) {
            case 0, 1 -> pick(scalar(), value(1), "1.0", "7");
            case 2, 3 -> "{%s: %s}".formatted(pick("$gt", "$gte", "$lt", "$lte", "$ne"), scalar());
            case 4 -> "{%s: [%s, %s]}".formatted(pick("$in", "$in", "$nin", "$all"), scalar(), value(1));
            case 5 -> "{$gte: %s, $lt: %s}".formatted(pick("0", "1"), pick("2", "30"));
            case 6 ->
                pick("{$elemMatch: {$gt: %s}}", "{$elemMatch: {x: %s}}", "{$not: {$lte: %s}}")
                        .formatted(scalar());
            default ->
                pick(
                        "{$exists: true}",
                        "{$exists: false}",
                        "{$type: 'string'}",
                        "{$size: 2}",
                        "{$in: [/^a/, 1]}",
                        "{$mod: [2, 1]}");
        };
    }

    private String value(int depth) {
        return switch (random.nextInt(depth > 0 ? 4 : 2)) {
            case 2 -> "{x: " + value(depth - 1) + "}";
            case 3 ->
                Stream.generate(() -> value(depth - 1))
                        .limit(random.nextInt(4))
                        .toList()
                        .toString();
            default -> scalar();
        };
    }

    private String words() {
        return Stream.generate(() -> pick(WORDS)).limit(1 + random.nextInt(3)).collect(Collectors.joining(" "));
    }

    private String scalar() {
        return pick(SCALARS);
    }

    private String pick(String... choices) {
        return pick(List.of(choices));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
