package org.ostraca.router.shape;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.security.Scram;

/**
 * What queries have in common that differ only in their values, or in the order of their conditions.
 *
 * @param document as {@code $queryStats} shows it under {@code queryShape}
 */
public record QueryShape(BsonDocument document) {
    private static final Set<String> LOGICAL = Set.of("$and", "$or", "$nor");

    /** The field that holds the filter, by command. */
    private static final Map<String, String> FILTERS = Map.of(
            "find",
            "filter",
            "count",
            "query",
            "distinct",
            "query",
            "findAndModify",
            "query",
            "findandmodify",
            "query",
            "update",
            "q",
            "delete",
            "q");

    /** Null for a command that searches no collection. An update or a delete has the shape of its first statement. */
    public static @Nullable QueryShape of(String database, BsonDocument command) {
        String name = command.isEmpty() ? "" : command.getFirstKey();
        String filter = filterField(name);
        List<BsonDocument> searches = searches(name, command);
        if ((filter == null && !name.equals("aggregate"))
                || searches.isEmpty()
                || !(command.get(name) instanceof BsonString collection)) {
            return null;
        }
        BsonDocument search = searches.get(0);
        Doc shape = Doc.doc()
                .add("cmdNs", Doc.doc().add("db", database).add("coll", collection))
                .add("collation", part(search, "collation", given -> given))
                .add("command", name.equals("findandmodify") ? "findAndModify" : name);
        if (filter == null) {
            shape.add("pipeline", search.get("pipeline") instanceof BsonArray stages ? ofPipeline(stages) : null);
        } else {
            shape.add(filter, search.get(filter) instanceof BsonDocument given ? ofFilter(given) : new BsonDocument());
        }
        return new QueryShape(shape.add("key", search.get("key"))
                .add("projection", part(search, "projection", QueryShape::ofProjection))
                .add("min", part(search, "min", QueryShape::ofBound))
                .add("max", part(search, "max", QueryShape::ofBound))
                .add("sort", part(search, "sort", given -> given))
                .add("limit", search.containsKey("limit") && !name.equals("delete") ? new BsonString("?number") : null)
                .add("skip", search.containsKey("skip") ? new BsonString("?number") : null)
                .build());
    }

    /** The shape that an index filter goes by: the search alone, whatever the command and the types of its values. */
    public QueryShape search() {
        BsonArray stages = document.getArray("pipeline", new BsonArray());
        int matches =
                !stages.isEmpty() && stages.get(0) instanceof BsonDocument first && first.isDocument("$match") ? 1 : 0;
        BsonValue filter = matches == 1
                ? stages.get(0).asDocument().getDocument("$match")
                : document.getDocument(FILTERS.getOrDefault(command(), "filter"), new BsonDocument());
        BsonValue sort = matches < stages.size() && stages.get(matches) instanceof BsonDocument next
                ? next.get("$sort")
                : document.get("sort");
        return new QueryShape(Doc.doc()
                .add("cmdNs", document.get("cmdNs"))
                .add("collation", document.get("collation"))
                .add("filter", untyped(filter))
                .add("projection", document.get("projection"))
                .add("sort", sort)
                .build());
    }

    private static BsonValue untyped(BsonValue shape) {
        if (shape instanceof BsonArray parts) {
            return new BsonArray(parts.stream().map(QueryShape::untyped).toList());
        }
        if (shape instanceof BsonDocument fields) {
            BsonDocument plain = new BsonDocument();
            fields.forEach((name, part) -> plain.put(name, untyped(part)));
            return plain;
        }
        return shape instanceof BsonString text && text.getValue().startsWith("?") ? new BsonString("?") : shape;
    }

    static @Nullable String filterField(String command) {
        return FILTERS.get(command);
    }

    /** The statements of an update or a delete, and otherwise the command itself. */
    static List<BsonDocument> searches(String name, BsonDocument command) {
        if (!name.equals("update") && !name.equals("delete")) {
            return List.of(command);
        }
        List<BsonDocument> statements = new ArrayList<>();
        if (command.get(name.equals("update") ? "updates" : "deletes") instanceof BsonArray given) {
            for (BsonValue statement : given) {
                if (statement instanceof BsonDocument fields) {
                    statements.add(fields);
                }
            }
        }
        return statements;
    }

    /** MongoDB's {@code queryShapeHash} in form, though not in value: 64 hexadecimal digits. */
    public String hash() {
        return HexFormat.of()
                .withUpperCase()
                .formatHex(Scram.SHA_256.hash(RawDocument.of(document).toBytes()));
    }

    public Namespace namespace() {
        BsonDocument names = document.getDocument("cmdNs");
        return new Namespace(
                names.getString("db").getValue(), names.getString("coll").getValue());
    }

    public String command() {
        return document.getString("command").getValue();
    }

    private static @Nullable BsonValue part(BsonDocument search, String name, Function<BsonDocument, BsonValue> shape) {
        return search.get(name) instanceof BsonDocument given && !given.isEmpty() ? shape.apply(given) : null;
    }

    private static BsonArray ofPipeline(BsonArray stages) {
        return new BsonArray(stages.stream()
                .map(stage -> stage instanceof BsonDocument one && one.get("$match") instanceof BsonDocument filter
                        ? new BsonDocument("$match", ofFilter(filter))
                        : Shapes.ofPipeline(new BsonArray(List.of(stage)))
                                .asArray()
                                .get(0))
                .toList());
    }

    private static BsonDocument ofProjection(BsonDocument projection) {
        BsonDocument shape = new BsonDocument();
        projection.forEach((path, value) -> shape.put(
                path,
                value instanceof BsonNumber number
                        ? BsonBoolean.valueOf(number.doubleValue() != 0)
                        : value.isBoolean()
                                ? value
                                : value instanceof BsonDocument options
                                                && options.get("$elemMatch") instanceof BsonDocument filter
                                        ? new BsonDocument("$elemMatch", ofElement(filter))
                                        : Shapes.ofExpression(value)));
        return shape;
    }

    private static BsonDocument ofBound(BsonDocument bound) {
        BsonDocument shape = new BsonDocument();
        bound.forEach((path, value) -> shape.put(path, ofValue(value)));
        return shape;
    }

    /** One condition, or several under {@code $and}. Each has one field and one operator. */
    private static BsonDocument ofFilter(BsonDocument filter) {
        List<BsonDocument> conditions = new ArrayList<>();
        addConditions(filter, conditions);
        List<BsonDocument> all = inOrder(conditions.stream());
        return all.isEmpty()
                ? new BsonDocument()
                : all.size() == 1 ? all.get(0) : new BsonDocument("$and", new BsonArray(all));
    }

    private static void addConditions(BsonDocument filter, List<BsonDocument> conditions) {
        filter.forEach((name, value) -> {
            if (LOGICAL.contains(name) && value instanceof BsonArray list) {
                Stream<BsonDocument> parts =
                        list.stream().filter(BsonValue::isDocument).map(BsonValue::asDocument);
                if (name.equals("$and")) {
                    parts.forEach(part -> addConditions(part, conditions));
                } else {
                    conditions.add(new BsonDocument(name, new BsonArray(inOrder(parts.map(QueryShape::ofFilter)))));
                }
            } else if (!name.startsWith("$")) {
                ofTests(value)
                        .forEach((operator, operand) ->
                                conditions.add(new BsonDocument(name, new BsonDocument(operator, operand))));
            } else if (!name.equals("$comment")) {
                conditions.add(
                        new BsonDocument(name, name.equals("$expr") ? Shapes.ofExpression(value) : ofValue(value)));
            }
        });
    }

    private static List<BsonDocument> inOrder(Stream<BsonDocument> conditions) {
        Map<String, BsonDocument> byText = new TreeMap<>();
        conditions.distinct().forEach(condition -> byText.put(condition.toJson(), condition));
        return List.copyOf(byText.values());
    }

    private static BsonDocument ofTests(BsonValue value) {
        if (!(value instanceof BsonDocument tests) || !Filter.startsWithValueOperator(tests)) {
            return value.isRegularExpression()
                    ? new BsonDocument("$regex", new BsonString("?string"))
                    : new BsonDocument("$eq", ofValue(value));
        }
        BsonDocument shape = new BsonDocument();
        tests.forEach((operator, operand) -> shape.put(
                operator,
                operator.equals("$not")
                        ? ofTests(operand)
                        : operator.equals("$elemMatch") && operand instanceof BsonDocument filter
                                ? ofElement(filter)
                                : ofValue(operand)));
        return shape;
    }

    private static BsonDocument ofElement(BsonDocument filter) {
        return Filter.startsWithValueOperator(filter) ? ofTests(filter) : ofFilter(filter);
    }

    private static BsonString ofValue(BsonValue value) {
        if (!(value instanceof BsonArray elements)) {
            return new BsonString(typeOf(value));
        }
        List<String> types =
                elements.stream().map(QueryShape::typeOf).distinct().toList();
        return new BsonString("?array<" + (types.size() == 1 ? types.get(0) : "") + ">");
    }

    private static String typeOf(BsonValue value) {
        return Numbers.isNumber(value) ? "?number" : "?" + TypeNames.of(value);
    }
}
