package org.ostraca.query.filter;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.value.Regexes;

/** Turns a {@code $jsonSchema} (draft 4 with {@code bsonType}) into a test. A keyword ignores types it is not about. */
final class JsonSchema {
    private static final Predicate<BsonValue> ANYTHING = allOf(List.of());

    private final BsonDocument schema;
    private final QueryContext context;

    private JsonSchema(BsonDocument schema, QueryContext context) {
        this.schema = schema;
        this.context = context;
    }

    static Predicate<BsonValue> parse(String keyword, BsonValue schema, QueryContext context) {
        JsonSchema parser = new JsonSchema(document(keyword, schema), context);
        List<Predicate<BsonValue>> tests = new ArrayList<>();
        parser.schema.forEach((name, operand) -> tests.add(parser.keyword(name, operand)));
        return allOf(tests);
    }

    private Predicate<BsonValue> keyword(String name, BsonValue operand) {
        return switch (name) {
            case "title", "description" -> {
                string(name, operand);
                yield ANYTHING;
            }
            case "type" -> type(name, operand, TypeSets::namedInJson);
            case "bsonType" -> type(name, operand, TypeSets::named);
            case "enum" -> enumeration(nonEmptyArray(name, operand));
            case "allOf" -> allOf(subschemas(name, operand));
            case "anyOf" -> matchCount(subschemas(name, operand), count -> count > 0);
            case "oneOf" -> matchCount(subschemas(name, operand), count -> count == 1);
            case "not" -> parse(name, operand, context).negate();
            case "minimum" -> bound(name, operand, "exclusiveMinimum", Comparison.Operator.GT, Comparison.Operator.GTE);
            case "maximum" -> bound(name, operand, "exclusiveMaximum", Comparison.Operator.LT, Comparison.Operator.LTE);
            case "exclusiveMinimum" -> exclusive(name, operand, "minimum");
            case "exclusiveMaximum" -> exclusive(name, operand, "maximum");
            case "multipleOf" -> multipleOf(number(name, operand));
            case "minLength", "maxLength" -> size(name, operand, BsonType.STRING, JsonSchema::codePoints);
            case "pattern" -> {
                Pattern pattern = Regexes.compile(string(name, operand), "");
                yield about(BsonType.STRING, value -> contains(pattern, Values.text(value)));
            }
            case "minItems", "maxItems" ->
                size(name, operand, BsonType.ARRAY, value -> value.asArray().size());
            case "uniqueItems" -> flag(name, operand) ? about(BsonType.ARRAY, JsonSchema::isDistinct) : ANYTHING;
            case "items" -> about(BsonType.ARRAY, items(operand));
            case "additionalItems" -> about(BsonType.ARRAY, additionalItems(flagOrSchema(name, operand)));
            case "minProperties", "maxProperties" ->
                size(name, operand, BsonType.DOCUMENT, value -> value.asDocument()
                        .size());
            case "required" -> about(BsonType.DOCUMENT, required(name, nonEmptyArray(name, operand)));
            case "properties" -> about(BsonType.DOCUMENT, properties(document(name, operand)));
            case "patternProperties" -> about(BsonType.DOCUMENT, patternProperties(document(name, operand)));
            case "additionalProperties" -> additionalProperties(flagOrSchema(name, operand));
            case "encrypt" -> EncryptKeywords.encrypt(schema, document(name, operand));
            case "encryptMetadata" -> {
                EncryptKeywords.checkMetadata(document(name, operand));
                yield ANYTHING;
            }
            case "dependencies" -> about(BsonType.DOCUMENT, dependencies(document(name, operand)));
            default -> throw ErrorCode.FAILED_TO_PARSE.error("$jsonSchema does not have the keyword '" + name + "'");
        };
    }

    private Predicate<BsonValue> type(String name, BsonValue operand, Function<String, Set<BsonType>> lookUp) {
        if (schema.containsKey("type") && schema.containsKey("bsonType")) {
            throw ErrorCode.FAILED_TO_PARSE.error("A schema has either type or bsonType, not both");
        }
        Set<BsonType> types = EnumSet.noneOf(BsonType.class);
        for (String type : operand.isString() ? List.of(string(name, operand)) : names(name, operand)) {
            types.addAll(lookUp.apply(type));
        }
        return value -> types.contains(value.getBsonType());
    }

    private static Predicate<BsonValue> enumeration(BsonArray allowed) {
        Set<ValueKey> keys = allowed.stream().map(JsonSchema::key).collect(Collectors.toSet());
        if (keys.size() < allowed.size()) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword 'enum' cannot list a value twice");
        }
        return value -> keys.contains(key(value));
    }

    private List<Predicate<BsonValue>> subschemas(String name, BsonValue operand) {
        if (operand instanceof BsonArray array && array.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("The schema keyword '" + name + "' needs at least one schema");
        }
        return nonEmptyArray(name, operand).stream()
                .map(subschema -> parse(name, subschema, context))
                .toList();
    }

    private static Predicate<BsonValue> matchCount(List<Predicate<BsonValue>> tests, IntPredicate wanted) {
        return value -> wanted.test(
                (int) tests.stream().filter(test -> test.test(value)).count());
    }

    private Predicate<BsonValue> bound(
            String name, BsonValue operand, String flag, Comparison.Operator open, Comparison.Operator closed) {
        boolean exclusive = BsonBoolean.TRUE.equals(schema.get(flag));
        Comparison comparison = new Comparison(exclusive ? open : closed, number(name, operand), Collation.SIMPLE);
        return value -> !Numbers.isNumber(value) || comparison.test(value);
    }

    private Predicate<BsonValue> exclusive(String name, BsonValue operand, String bound) {
        if (!schema.containsKey(bound)) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword '" + name + "' needs '" + bound + "' beside it");
        }
        flag(name, operand);
        return ANYTHING;
    }

    private static Predicate<BsonValue> multipleOf(BsonValue operand) {
        if (!Numbers.isFinite(operand) || Numbers.compare(operand, new BsonInt32(0)) <= 0) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword 'multipleOf' takes a finite, positive number");
        }
        BigDecimal divisor = Decimals.toBigDecimal(Numbers.toDecimal(operand));
        return value -> !Numbers.isNumber(value)
                || (Numbers.isFinite(value)
                        && Decimals.toBigDecimal(Numbers.toDecimal(value))
                                        .remainder(divisor)
                                        .signum()
                                == 0);
    }

    private static Predicate<BsonValue> size(
            String name, BsonValue operand, BsonType type, ToLongFunction<BsonValue> measure) {
        if (!Numbers.isLong(operand) || Numbers.truncate(operand) < 0) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword '" + name + "' takes an integer, zero or more");
        }
        long limit = Numbers.truncate(operand);
        Comparison.Operator operator = name.startsWith("min") ? Comparison.Operator.GTE : Comparison.Operator.LTE;
        return about(type, value -> operator.accepts(Long.compare(measure.applyAsLong(value), limit)));
    }

    private Predicate<BsonValue> items(BsonValue operand) {
        if (!(operand instanceof BsonArray tuple)) {
            Predicate<BsonValue> each = parse("items", operand, context);
            return value -> value.asArray().stream().allMatch(each);
        }
        List<Predicate<BsonValue>> byPosition =
                tuple.stream().map(item -> parse("items", item, context)).toList();
        return value -> IntStream.range(
                        0, Math.min(byPosition.size(), value.asArray().size()))
                .allMatch(i -> byPosition.get(i).test(value.asArray().get(i)));
    }

    private Predicate<BsonValue> additionalItems(Predicate<BsonValue> test) {
        if (!(schema.get("items") instanceof BsonArray tuple)) {
            return ANYTHING;
        }
        return value -> value.asArray().stream().skip(tuple.size()).allMatch(test);
    }

    private static Predicate<BsonValue> required(String keyword, BsonArray operand) {
        List<FieldPath> paths =
                names(keyword, operand).stream().map(FieldPath::of).toList();
        return value -> paths.stream().allMatch(path -> path.get(value.asDocument()) != null);
    }

    private Predicate<BsonValue> properties(BsonDocument properties) {
        List<Predicate<BsonValue>> tests = new ArrayList<>();
        properties.forEach((name, subschema) -> {
            FieldPath path = FieldPath.of(name);
            Predicate<BsonValue> test = parse("properties", subschema, context);
            tests.add(value -> {
                BsonValue property = path.get(value.asDocument());
                return property == null || test.test(property);
            });
        });
        return allOf(tests);
    }

    private Predicate<BsonValue> patternProperties(BsonDocument patterns) {
        List<Predicate<BsonValue>> tests = new ArrayList<>();
        patterns.forEach((source, subschema) -> {
            Pattern pattern = Regexes.compile(source, "", ErrorCode.BAD_VALUE);
            tests.add(fields(name -> contains(pattern, name), parse("patternProperties", subschema, context)));
        });
        return allOf(tests);
    }

    private Predicate<BsonValue> additionalProperties(Predicate<BsonValue> test) {
        Set<String> listed = keysOf("properties");
        List<Pattern> patterns = keysOf("patternProperties").stream()
                .map(source -> Regexes.compile(source, "", ErrorCode.BAD_VALUE))
                .toList();
        Predicate<String> additional =
                name -> !listed.contains(name) && patterns.stream().noneMatch(pattern -> contains(pattern, name));
        return about(BsonType.DOCUMENT, fields(additional, test));
    }

    private Set<String> keysOf(String keyword) {
        return schema.get(keyword) instanceof BsonDocument document ? document.keySet() : Set.of();
    }

    private static Predicate<BsonValue> fields(Predicate<String> chosen, Predicate<BsonValue> test) {
        return value -> value.asDocument().entrySet().stream()
                .allMatch(field -> !chosen.test(field.getKey()) || test.test(field.getValue()));
    }

    private Predicate<BsonValue> dependencies(BsonDocument dependencies) {
        List<Predicate<BsonValue>> tests = new ArrayList<>();
        dependencies.forEach((name, needs) -> {
            FieldPath path = FieldPath.of(name);
            Predicate<BsonValue> test = needs instanceof BsonArray others
                    ? required("dependencies", others)
                    : parse("dependencies", needs, context);
            tests.add(value -> path.get(value.asDocument()) == null || test.test(value));
        });
        return allOf(tests);
    }

    private Predicate<BsonValue> flagOrSchema(String name, BsonValue operand) {
        return operand instanceof BsonBoolean allowed ? value -> allowed.getValue() : parse(name, operand, context);
    }

    private boolean contains(Pattern pattern, String text) {
        return Regexes.contains(pattern, text, context::checkInterrupt);
    }

    private static Predicate<BsonValue> about(BsonType type, Predicate<BsonValue> test) {
        return value -> value.getBsonType() != type || test.test(value);
    }

    private static Predicate<BsonValue> allOf(List<Predicate<BsonValue>> tests) {
        return value -> tests.stream().allMatch(test -> test.test(value));
    }

    private static long codePoints(BsonValue text) {
        return Values.text(text).codePoints().count();
    }

    private static boolean isDistinct(BsonValue array) {
        return array.asArray().stream().map(JsonSchema::key).distinct().count()
                == array.asArray().size();
    }

    /** JSON's equality, which ignores the order of fields and knows no collation. */
    private static ValueKey key(BsonValue value) {
        return ValueKey.of(withSortedFields(value), Collation.SIMPLE);
    }

    private static BsonValue withSortedFields(BsonValue value) {
        if (value instanceof BsonArray array) {
            return new BsonArray(
                    array.stream().map(JsonSchema::withSortedFields).toList());
        }
        if (!(value instanceof BsonDocument document)) {
            return value;
        }
        BsonDocument sorted = new BsonDocument();
        new TreeMap<>(document).forEach((name, field) -> sorted.put(name, withSortedFields(field)));
        return sorted;
    }

    private static List<String> names(String keyword, BsonValue operand) {
        List<String> names = nonEmptyArray(keyword, operand).stream()
                .map(name -> string(keyword, name))
                .toList();
        if (Set.copyOf(names).size() < names.size()) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword '" + keyword + "' cannot list a name twice");
        }
        return names;
    }

    private static BsonArray nonEmptyArray(String keyword, BsonValue operand) {
        BsonArray array = typed(keyword, operand, BsonType.ARRAY).asArray();
        if (array.isEmpty()) {
            throw ErrorCode.FAILED_TO_PARSE.error("The schema keyword '" + keyword + "' cannot be an empty array");
        }
        return array;
    }

    private static BsonDocument document(String keyword, BsonValue operand) {
        return typed(keyword, operand, BsonType.DOCUMENT).asDocument();
    }

    private static String string(String keyword, BsonValue operand) {
        return typed(keyword, operand, BsonType.STRING).asString().getValue();
    }

    private static boolean flag(String keyword, BsonValue operand) {
        return typed(keyword, operand, BsonType.BOOLEAN).asBoolean().getValue();
    }

    private static BsonValue number(String keyword, BsonValue operand) {
        return Numbers.isNumber(operand) ? operand : typed(keyword, operand, BsonType.DOUBLE);
    }

    private static BsonValue typed(String keyword, BsonValue operand, BsonType type) {
        if (operand.getBsonType() != type) {
            throw ErrorCode.TYPE_MISMATCH.error("In a schema, '" + keyword + "' needs a value of type "
                    + TypeNames.of(type) + ", not " + TypeNames.of(operand));
        }
        return operand;
    }
}
