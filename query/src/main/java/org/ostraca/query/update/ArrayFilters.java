package org.ostraca.query.update;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;

/** The conditions behind {@code $[identifier]}, by identifier. */
record ArrayFilters(Map<String, Filter> byIdentifier) {
    private static final ArrayFilters NONE = new ArrayFilters(Map.of());
    private static final Pattern IDENTIFIER = Pattern.compile("[a-z][a-zA-Z0-9]*");

    static ArrayFilters parse(List<BsonDocument> specs, QueryContext context) {
        if (specs.isEmpty()) {
            return NONE;
        }
        Map<String, Filter> filters = new HashMap<>();
        for (BsonDocument spec : specs) {
            Filter filter = Filter.parsePlain(spec, context);
            List<String> names = topLevelNames(filter.root()).distinct().toList();
            if (names.size() != 1) {
                throw ErrorCode.FAILED_TO_PARSE.error("An array filter is about exactly one identifier, not " + names);
            }
            String name = names.get(0);
            if (!IDENTIFIER.matcher(name).matches()) {
                throw ErrorCode.BAD_VALUE.error(
                        "An identifier is a lowercase letter, then letters and digits, unlike '" + name + "'");
            }
            if (filters.put(name, filter) != null) {
                throw ErrorCode.FAILED_TO_PARSE.error(
                        "Two array filters are about '" + name + "': join them with $and");
            }
        }
        return new ArrayFilters(filters);
    }

    private static Stream<String> topLevelNames(Clause clause) {
        return clause instanceof Clause.Field field
                ? Stream.of(field.path().part(0))
                : clause.children().stream().flatMap(ArrayFilters::topLevelNames);
    }

    /** Whether a part of a path is {@code $[]} or {@code $[identifier]}. */
    static boolean isSelector(String part) {
        return part.startsWith("$[") && part.endsWith("]");
    }

    private static String identifier(String selector) {
        return selector.substring("$[".length(), selector.length() - 1);
    }

    /** Checks that the selectors in an update's paths and the filters name each other. */
    void checkUse(List<String> selectors) {
        Set<String> used = new HashSet<>();
        for (String selector : selectors) {
            String name = identifier(selector);
            if (!name.isEmpty() && !byIdentifier.containsKey(name)) {
                throw ErrorCode.BAD_VALUE.error("No array filter says which elements " + selector + " means");
            }
            used.add(name);
        }
        for (String name : byIdentifier.keySet()) {
            if (!used.contains(name)) {
                throw ErrorCode.FAILED_TO_PARSE.error("The update does not use the array filter for '" + name + "'");
            }
        }
    }

    boolean selects(String selector, BsonValue element) {
        String name = identifier(selector);
        return name.isEmpty() || requireNonNull(byIdentifier.get(name)).matches(new BsonDocument(name, element));
    }
}
