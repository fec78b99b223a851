package org.ostraca.router.diagnosis;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.router.shape.QueryShape;

/**
 * The index that would serve a query: its equalities first, then its sort, then its ranges.
 *
 * @param equalities the fields that may come in any order
 * @param rest those that follow, with their directions
 */
record IndexIdea(List<String> equalities, BsonDocument rest) {
    private static final int MAX_FIELDS = 6;
    private static final int MAX_BRANCHES = 4;
    private static final Set<String> EQUALITIES = Set.of("$eq", "$in", "$all");
    private static final Set<String> RANGES = Set.of("$gt", "$gte", "$lt", "$lte");

    /** One, or one for each branch of an {@code $or}; none if the shape has nothing that an ordered index can use. */
    static List<IndexIdea> of(QueryShape shape) {
        List<BsonDocument> conditions = new ArrayList<>();
        BsonDocument sort = shape.document().getDocument("sort", RawDocument.EMPTY);
        Stream.of("filter", "query", "q")
                .filter(shape.document()::containsKey)
                .forEach(field -> conditions.addAll(conjuncts(shape.document().getDocument(field))));
        for (BsonValue stage : shape.document().getArray("pipeline", new BsonArray())) {
            if (!(stage.asDocument().get("$match") instanceof BsonDocument filter)) {
                sort = stage.asDocument().getDocument("$sort", RawDocument.EMPTY);
                break;
            }
            conditions.addAll(conjuncts(filter));
        }
        if (conditions.stream().anyMatch(condition -> condition.containsKey("$text"))) {
            return List.of();
        }
        IndexIdea whole = of(conditions, sort);
        BsonDocument either = conditions.stream()
                .filter(condition -> condition.containsKey("$or"))
                .findFirst()
                .orElse(null);
        if (either != null
                && whole.equalities.isEmpty()
                && either.getArray("$or").size() <= MAX_BRANCHES) {
            List<IndexIdea> each = new ArrayList<>();
            for (BsonValue branch : either.getArray("$or")) {
                each.add(of(
                        Stream.concat(conjuncts(branch.asDocument()).stream(), conditions.stream())
                                .toList(),
                        sort));
            }
            if (each.stream().noneMatch(idea -> idea.key().isEmpty())) {
                return each;
            }
        }
        return whole.key().isEmpty() ? List.of() : List.of(whole);
    }

    private static List<BsonDocument> conjuncts(BsonDocument filter) {
        return filter.get("$and") instanceof BsonArray all
                ? all.stream().map(BsonValue::asDocument).toList()
                : filter.isEmpty() ? List.of() : List.of(filter);
    }

    private static IndexIdea of(List<BsonDocument> conditions, BsonDocument sort) {
        Set<String> equalities = new LinkedHashSet<>();
        Set<String> ranges = new LinkedHashSet<>();
        conditions.forEach(condition -> classify("", condition, equalities, ranges));
        BsonDocument rest = new BsonDocument();
        if (sort.entrySet().stream()
                .allMatch(
                        field -> field.getValue().isNumber() && !field.getKey().startsWith("$"))) {
            sort.forEach((path, direction) ->
                    rest.put(path, new BsonInt32(direction.asNumber().doubleValue() < 0 ? -1 : 1)));
        }
        ranges.forEach(path -> rest.putIfAbsent(path, new BsonInt32(1)));
        rest.keySet().removeAll(equalities);
        List<String> first = equalities.stream().limit(MAX_FIELDS).toList();
        rest.keySet()
                .retainAll(rest.keySet().stream()
                        .limit(MAX_FIELDS - (long) first.size())
                        .toList());
        return new IndexIdea(first, rest);
    }

    private static void classify(String prefix, BsonDocument condition, Set<String> equalities, Set<String> ranges) {
        String name = condition.getFirstKey();
        if (!name.startsWith("$") && condition.get(name) instanceof BsonDocument tests) {
            classifyTests(prefix + name, tests, equalities, ranges);
        }
    }

    private static void classifyTests(String path, BsonDocument tests, Set<String> equalities, Set<String> ranges) {
        tests.forEach((operator, operand) -> {
            if (EQUALITIES.contains(operator)) {
                equalities.add(path);
            } else if (RANGES.contains(operator)) {
                ranges.add(path);
            } else if (operator.equals("$elemMatch") && operand instanceof BsonDocument element) {
                classifyTests(path, element, equalities, ranges);
                conjuncts(element).forEach(inner -> classify(path + ".", inner, equalities, ranges));
            }
        });
    }

    BsonDocument key() {
        BsonDocument key = new BsonDocument();
        equalities.forEach(path -> key.put(path, new BsonInt32(1)));
        key.putAll(rest);
        return key;
    }

    /** Whether an index with this key pattern does all that it would. */
    boolean isServedBy(BsonDocument pattern) {
        List<Map.Entry<String, BsonValue>> fields = List.copyOf(pattern.entrySet());
        if (fields.size() < equalities.size() + rest.size()
                || !fields.subList(0, equalities.size()).stream()
                        .allMatch(field -> equalities.contains(field.getKey())
                                && (field.getValue().isNumber()
                                        || field.getValue().equals(new BsonString("hashed"))))) {
            return false;
        }
        Set<Boolean> reversed = new HashSet<>();
        int position = equalities.size();
        for (Map.Entry<String, BsonValue> wanted : rest.entrySet()) {
            Map.Entry<String, BsonValue> field = fields.get(position++);
            if (!field.getKey().equals(wanted.getKey()) || !(field.getValue() instanceof BsonNumber direction)) {
                return false;
            }
            reversed.add(direction.doubleValue() * wanted.getValue().asNumber().intValue() < 0);
        }
        return reversed.size() <= 1;
    }
}
