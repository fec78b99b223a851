package org.ostraca.query.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.ClauseParser.Place;
import org.ostraca.query.filter.Comparison.Operator;
import org.ostraca.query.geo.Near;
import org.ostraca.query.geo.Region;
import org.ostraca.query.value.Regexes;
import org.ostraca.query.value.RequiredText;

/** Reads what a filter says about one path. */
final class OperatorParser {
    private final QueryContext context;
    private final Place place;
    private final FieldPath path;

    OperatorParser(QueryContext context, Place place, FieldPath path) {
        this.context = context;
        this.place = place;
        this.path = path;
    }

    static boolean startsWithOperator(BsonDocument document) {
        if (document.isEmpty()) {
            return false;
        }
        String first = document.getFirstKey();
        return FieldPath.isOperator(first) && !ClauseParser.OPERATORS.contains(first);
    }

    /** A document whose first field starts with a dollar sign is operators, unless it is a DBRef. */
    private static boolean holdsOperators(BsonValue value) {
        return value instanceof BsonDocument document
                && !document.isEmpty()
                && document.getFirstKey().startsWith("$")
                && !(document.containsKey("$ref") && document.containsKey("$id"));
    }

    Clause condition(BsonValue value) {
        return holdsOperators(value) ? operators(value.asDocument()) : literal(value);
    }

    private Clause literal(BsonValue value) {
        return value instanceof BsonRegularExpression regex ? field(regex(regex)) : compare(Operator.EQ, value);
    }

    private Clause operators(BsonDocument operators) {
        Set<Map.Entry<String, BsonValue>> entries = operators.entrySet();
        for (Map.Entry<String, BsonValue> entry : entries) {
            if (Near.OPERATORS.contains(entry.getKey())) {
                return near(entry.getKey(), operators);
            }
        }
        List<Clause> clauses = new ArrayList<>(2);
        for (Map.Entry<String, BsonValue> entry : entries) {
            clauses.add(operator(entry.getKey(), entry.getValue(), operators));
        }
        return Clause.allOf(clauses);
    }

    private Clause operator(String name, BsonValue operand, BsonDocument siblings) {
        return switch (name) {
            case "$eq" -> compare(Operator.EQ, operand);
            case "$ne" -> new Clause.Not(compare(Operator.EQ, notRegex(name, operand)));
            case "$lt" -> compare(Operator.LT, notRegex(name, operand));
            case "$lte" -> compare(Operator.LTE, notRegex(name, operand));
            case "$gt" -> compare(Operator.GT, notRegex(name, operand));
            case "$gte" -> compare(Operator.GTE, notRegex(name, operand));
            case "$in" -> in(array(name, operand));
            case "$nin" -> new Clause.Not(in(array(name, operand)));
            case "$all" -> all(array(name, operand));
            case "$not" -> new Clause.Not(negated(operand));
            case "$exists" -> exists(Values.isTruthy(operand));
            case "$type" -> type(operand);
            case "$size" -> size(operand);
            case "$mod" -> mod(array(name, operand));
            case "$regex" -> field(regexWithOptions(operand, siblings));
            case "$options" -> {
                if (!siblings.containsKey("$regex")) {
                    throw ErrorCode.BAD_VALUE.error("$options needs a $regex beside it");
                }
                yield Clause.always();
            }
            case "$elemMatch" -> elementMatch(operand);
            case "$bitsAllSet", "$bitsAllClear", "$bitsAnySet", "$bitsAnyClear" -> field(BitTest.parse(name, operand));
            case "$geoWithin", "$within" -> field(new GeoTest(Region.within(alone(name, operand, siblings))));
            case "$geoIntersects" -> field(new GeoTest(Region.intersecting(alone(name, operand, siblings))));
            default -> throw ErrorCode.BAD_VALUE.error("Unknown operator " + name + " on the field '" + path + "'");
        };
    }

    private Clause near(String name, BsonDocument operators) {
        if (place == Place.TOP || place == Place.MATCH || place.isPlain()) {
            throw FilterError.NEAR_NOT_ALLOWED.error(name + " sorts, so only find can use it: filter with $geoWithin");
        }
        Near near = Near.parse(name, operators);
        if (place.isElement()) {
            throw ErrorCode.BAD_VALUE.error(name + " cannot be inside $elemMatch");
        }
        return field(new GeoTest(near));
    }

    private static BsonValue alone(String name, BsonValue operand, BsonDocument siblings) {
        if (siblings.size() > 1) {
            throw ErrorCode.BAD_VALUE.error(name + " allows no other operator beside it: use $and");
        }
        return operand;
    }

    private Clause field(ValueTest test) {
        return new Clause.Field(path, test);
    }

    private Clause compare(Operator operator, BsonValue operand) {
        return field(new Comparison(operator, defined(operand), context.collation()));
    }

    private Clause exists(boolean wanted) {
        Clause exists = field(new ValueTest.Exists());
        return wanted ? exists : new Clause.Not(exists);
    }

    private Clause in(BsonArray candidates) {
        List<ValueKey> values = new ArrayList<>(candidates.size());
        List<ValueTest.Regex> patterns = new ArrayList<>();
        for (BsonValue candidate : candidates) {
            if (holdsOperators(candidate)) {
                throw ErrorCode.BAD_VALUE.error("$in and $nin take values, not operators: use $or");
            } else if (candidate instanceof BsonRegularExpression regex) {
                patterns.add(regex(regex));
            } else {
                values.add(ValueKey.of(defined(candidate), context.collation()));
            }
        }
        ValueTest.In in = ValueTest.In.of(values, patterns, context.collation());
        return in.values().size() == 1 && patterns.isEmpty() ? compare(Operator.EQ, candidates.get(0)) : field(in);
    }

    private Clause all(BsonArray required) {
        if (required.isEmpty()) {
            return Clause.never();
        }
        boolean elementMatches = isElementMatch(required.get(0));
        List<Clause> clauses = new ArrayList<>();
        for (BsonValue value : required) {
            if (elementMatches && isElementMatch(value)) {
                clauses.add(elementMatch(value.asDocument().get("$elemMatch")));
            } else if (elementMatches || (value instanceof BsonDocument document && startsWithOperator(document))) {
                throw ErrorCode.BAD_VALUE.error("$all takes either values alone or $elemMatch conditions alone");
            } else {
                clauses.add(literal(value));
            }
        }
        return Clause.allOf(clauses);
    }

    private static boolean isElementMatch(BsonValue value) {
        return holdsOperators(value) && value.asDocument().getFirstKey().equals("$elemMatch");
    }

    private Clause elementMatch(@Nullable BsonValue operand) {
        if (!(operand instanceof BsonDocument condition)) {
            throw ErrorCode.BAD_VALUE.error("$elemMatch takes a document");
        }
        Place inside = place.isPlain() ? Place.PLAIN_ELEMENT : Place.ELEMENT;
        if (startsWithOperator(condition)) {
            return field(new ElementMatch(new OperatorParser(context, inside, path).operators(condition), false));
        }
        return field(new ElementMatch(new ClauseParser(context, inside).parse(condition), true));
    }

    private Clause negated(BsonValue operand) {
        if (operand instanceof BsonRegularExpression regex) {
            return field(regex(regex));
        }
        if (!(operand instanceof BsonDocument operators) || operators.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("$not takes a regular expression or a document of operators");
        }
        return operators(operators);
    }

    private Clause type(BsonValue operand) {
        Set<BsonType> types = TypeSets.parse(operand);
        if (types.isEmpty()) {
            throw ErrorCode.FAILED_TO_PARSE.error("$type needs at least one type");
        }
        return field(new ValueTest.Type(types));
    }

    private Clause size(BsonValue operand) {
        if (!Numbers.isInt(operand) || Numbers.truncate(operand) < 0) {
            throw ErrorCode.BAD_VALUE.error("$size takes a 32-bit integer, zero or more, not " + Values.show(operand));
        }
        return field(new ValueTest.Size((int) Numbers.truncate(operand)));
    }

    private Clause mod(BsonArray operands) {
        if (operands.size() != 2
                || !operands.stream().allMatch(value -> Numbers.isNumber(value) && Numbers.isWithinLongs(value))) {
            throw ErrorCode.BAD_VALUE.error("$mod takes [divisor, remainder], both in the range of 64-bit integers");
        }
        long divisor = Numbers.truncate(operands.get(0));
        if (divisor == 0) {
            throw ErrorCode.BAD_VALUE.error("The divisor of $mod cannot be zero");
        }
        return field(new ValueTest.Mod(divisor, Numbers.truncate(operands.get(1))));
    }

    private ValueTest regexWithOptions(BsonValue operand, BsonDocument siblings) {
        BsonValue given = siblings.get("$options");
        if (given != null && !given.isString()) {
            throw ErrorCode.BAD_VALUE.error("$options takes a string");
        }
        String options = given == null ? "" : given.asString().getValue();
        if (operand instanceof BsonString pattern) {
            return regex(new BsonRegularExpression(pattern.getValue(), options));
        }
        if (!(operand instanceof BsonRegularExpression regex)) {
            throw ErrorCode.BAD_VALUE.error("$regex takes a string or a regular expression");
        }
        if (given != null && !regex.getOptions().isEmpty()) {
            List<String> order = List.copyOf(siblings.keySet());
            boolean flagsFirst = order.indexOf("$regex") < order.indexOf("$options");
            if (flagsFirst || !options.isEmpty()) {
                throw (flagsFirst ? FilterError.REGEX_FLAGS_THEN_OPTIONS : FilterError.OPTIONS_THEN_REGEX_FLAGS)
                        .error("Give options either in the regular expression or in $options, not in both");
            }
        }
        return regex(new BsonRegularExpression(regex.getPattern(), regex.getOptions() + options));
    }

    private ValueTest.Regex regex(BsonRegularExpression regex) {
        return new ValueTest.Regex(
                regex,
                Regexes.compile(regex.getPattern(), regex.getOptions()),
                RequiredText.of(regex.getPattern(), regex.getOptions()),
                context::checkInterrupt);
    }

    private static BsonArray array(String name, BsonValue operand) {
        if (operand instanceof BsonArray array) {
            return array;
        }
        throw ErrorCode.BAD_VALUE.error(name + " takes an array, not " + TypeNames.of(operand));
    }

    private static BsonValue notRegex(String name, BsonValue operand) {
        if (operand.isRegularExpression()) {
            throw ErrorCode.BAD_VALUE.error(name + " cannot take a regular expression: use $regex or $not");
        }
        return operand;
    }

    private static BsonValue defined(BsonValue operand) {
        if (operand instanceof BsonUndefined) {
            throw ErrorCode.BAD_VALUE.error("A filter cannot compare with undefined: use {$type: 'undefined'}");
        }
        return operand;
    }
}
