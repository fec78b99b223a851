package org.ostraca.query.stage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Seeded documents and pipelines that set the traps of rewriting: arrays, missing fields, mixed types, renames and
 * expressions that fail. A pipeline's results do not depend on the order of its input, though their order may.
 */
public final class RandomPipelines {

    private static final List<String> FIELDS = List.of("a", "b", "c", "o");
    private static final List<String> PATHS =
            List.of("a", "a", "b", "b", "c", "k", "o", "o.x", "o.y", "a.x", "a.0", "_id", "_id.a", "j.a");
    private static final List<String> SCALARS = List.of("0", "1", "1.0", "2", "3", "'s'", "'t'", "null", "true");

    private final Random random;

    /** Whether no two documents have one {@code _id} at this point. */
    private boolean unique;

    /** Whether a sort has left ties. */
    private boolean tied;

    public RandomPipelines(long seed) {
        random = new Random(seed);
    }

    public String document(int id) {
        StringJoiner fields = new StringJoiner(", ", "{", "}").add("_id: " + id).add("k: " + random.nextInt(4));
        List<String> names = new ArrayList<>(FIELDS);
        Collections.shuffle(names, random);
        names.stream().filter(name -> random.nextInt(6) > 0).forEach(name -> fields.add(name + ": " + value(name)));
        return fields.toString();
    }

    /** Only {@code a} and {@code o} have arrays. */
    private String value(String field) {
        if (field.equals("b") || field.equals("c")) {
            return scalar();
        }
        return switch (random.nextInt(field.equals("o") ? 6 : 10)) {
            case 0, 1 -> object();
            case 2 -> "[" + object() + ", " + pick(List.of(object(), scalar())) + "]";
            case 3 -> "[" + scalar() + ", " + pick(List.of(scalar(), "[" + scalar() + "]")) + "]";
            case 4 -> pick(List.of("[]", "{}", "{x: [1, 2]}"));
            default -> scalar();
        };
    }

    private String object() {
        return random.nextInt(4) == 0 ? "{y: " + scalar() + "}" : "{x: " + scalar() + ", y: " + scalar() + "}";
    }

    /** Joins read the collection {@code c}. */
    public String pipeline() {
        unique = true;
        tied = false;
        return Stream.generate(this::stage).limit(1 + random.nextInt(5)).collect(Collectors.joining(", ", "[", "]"));
    }

    private String stage() {
        return switch (random.nextInt(16)) {
            case 0, 1, 2, 3, 4, 5 -> "{$match: " + filter() + "}";
            case 6, 7, 8 -> mapping();
            case 9 -> {
                unique = false;
                yield "{$unwind: {path: '$%s', preserveNullAndEmptyArrays: %b%s}}"
                        .formatted(
                                pick(List.of("a", "o", "o.x", "j")),
                                random.nextBoolean(),
                                pick(List.of("", "", ", includeArrayIndex: 'c'")));
            }
            case 10 -> {
                unique = true;
                yield "{$group: {_id: %s, b: {$sum: 1}, c: {$max: '$%s'}}}"
                        .formatted(
                                pick(List.of(
                                        "'$" + path() + "'", "{a: '$" + path() + "'}", "{a: '$a', b: '$b'}", "null")),
                                pick(List.of("b", "c", "k")));
            }
            case 11 -> join();
            case 12 -> {
                unique = false;
                yield "{$unionWith: {coll: 'c', pipeline: [{$match: " + condition() + "}]}}";
            }
            default -> page();
        };
    }

    private String mapping() {
        String field = pick(FIELDS);
        return pick(List.of(
                "{$set: {%s: '$%s'}}".formatted(field, path()),
                "{$set: {%s: '$%s', k: '$b'}}".formatted(field, pick(FIELDS)),
                "{$set: {'o.y': %s}}".formatted(pick(List.of("5", "'$b'"))),
                "{$set: {%s: {$ifNull: ['$b', 1]}}}".formatted(field),
                "{$project: {a: 1, b: '$%s', 'o.x': 1}}".formatted(path()),
                "{$project: {%s: 1, k: 1}}".formatted(field),
                "{$project: {b: 1, 'o.x': 1, 'o.y': '$c'}}",
                "{$unset: '%s'}".formatted(pick(List.of("a", "b", "o.x", "a.x"))),
                "{$set: {o: {$mergeObjects: [{_id: '$_id', a: '$b', b: '$a'}]}}}, {$replaceWith: '$o'}"));
    }

    private String join() {
        String how = pick(
                List.of(
                        "localField: '%s', foreignField: '%s'".formatted(path(), path()),
                        "localField: '%1$s', foreignField: '%1$s'%2$s"
                                .formatted(
                                        pick(List.of("k", "_id")),
                                        pick(List.of("", ", pipeline: [{$match: " + condition() + "}]"))),
                        "localField: 'b', foreignField: 'k', pipeline: [{$match: %s}, {$project: {a: 1}}]"
                                .formatted(condition()),
                        "let: {v: '$%s'}, pipeline: [{$match: {$expr: {$eq: ['$%s', '$$v']}}}, {$project: {a: 1}}]"
                                .formatted(path(), path()),
                        "let: {v: ['$b', '$a']}, pipeline: [{$match: {k: {$lt: 3}, $expr: {$in: ['$%s', '$$v']}}}]"
                                .formatted(path()),
                        "let: {v: '$k'}, pipeline: [{$match: {$expr: {$eq: ['$$v', '$k']}}}, {$sort: {_id: -1}}, {$limit: 2}]"));
        return "{$lookup: {from: 'c', as: 'j', " + how
                + "}}, {$set: {j: {$slice: [{$sortArray: {input: '$j', sortBy: {_id: 1}}}, 3]}}}";
    }

    private String page() {
        String first = pick(List.of("a", "b", "c", "k", "o.x"));
        String sort = "{$sort: {'%s': %d, _id: %d}}".formatted(first, direction(), direction());
        if (!unique) {
            // Right after a sort, another may give its ties in any order.
            String apart = tied ? "{$skip: 0}, " : "";
            tied = true;
            return apart + sort;
        }
        return sort
                + pick(List.of(
                        "",
                        ", {$limit: 7}",
                        ", {$skip: 3}",
                        ", {$skip: 2}, {$limit: 9}, {$skip: 1}",
                        ", " + mapping() + ", {$limit: 5}"));
    }

    private String filter() {
        return switch (random.nextInt(8)) {
            case 0, 1 -> "{$and: [" + condition() + ", " + condition() + "]}";
            case 2 -> "{%s: [%s, %s]}".formatted(pick(List.of("$or", "$or", "$nor")), condition(), condition());
            case 3 ->
                "{'%1$s': {$gt: 0, $not: {$type: 'array'}}, $expr: {$lt: [{$divide: [2, '$%1$s']}, 2]}}"
                        .formatted(pick(List.of("a", "b", "c")));
            default -> condition();
        };
    }

    private String condition() {
        String path = path();
        String comparison = pick(List.of("$eq", "$eq", "$ne", "$gt", "$gte", "$lt", "$lte"));
        return switch (random.nextInt(10)) {
            case 0 -> "{$expr: {%s: ['$%s', %s]}}".formatted(comparison, path, scalar());
            case 1 -> "{$expr: {$in: ['$%s', [%s, %s]]}}".formatted(path, scalar(), scalar());
            case 2 -> "{'%s': {%s: [%s, %s]}}".formatted(path, pick(List.of("$in", "$nin")), scalar(), scalar());
            case 3 ->
                "{'%s': %s}"
                        .formatted(
                                path,
                                pick(List.of(
                                        "{$exists: true}",
                                        "{$exists: false}",
                                        "{$type: 'null'}",
                                        "{$size: 2}",
                                        "{$elemMatch: {x: 1}}")));
            default -> "{'%s': {%s: %s}}".formatted(path, comparison, scalar());
        };
    }

    private int direction() {
        return random.nextBoolean() ? 1 : -1;
    }

    private String path() {
        return pick(PATHS);
    }

    private String scalar() {
        return pick(SCALARS);
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
