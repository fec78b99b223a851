package org.ostraca.shard.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.shard.layout.LocalCollection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds a collection's writes to its validator. */
final class Validation {
    private static final Logger LOG = LoggerFactory.getLogger(Validation.class);
    private static final String SCHEMA = "$jsonSchema";

    private final CollectionDefinition collection;
    private final BsonDocument rules;
    private final QueryContext context;
    private final Filter filter;

    private Validation(Env env, LocalCollection collection, BsonDocument rules) {
        this.collection = collection.definition();
        this.rules = rules;
        context = QueryContext.of(
                env,
                collection.collation(),
                new BsonDocument("NOW", new BsonDateTime(env.millis())),
                new Deadline(env, Modifier.MAX_MILLIS_ON_WRITER)::check);
        filter = Filter.parse(rules, context);
    }

    /** Null if there is nothing to check. */
    static @Nullable Validation of(Env env, LocalCollection collection) {
        CollectionDefinition definition = collection.definition();
        return definition.options().get("validator") instanceof BsonDocument rules
                        && !isSet(definition, "validationLevel", "off")
                ? new Validation(env, collection, rules)
                : null;
    }

    private static boolean isSet(CollectionDefinition collection, String option, String value) {
        return new BsonString(value).equals(collection.options().get(option));
    }

    void check(@Nullable RawDocument before, RawDocument after) {
        if (passes(filter, after)
                || (before != null && isSet(collection, "validationLevel", "moderate") && !passes(filter, before))) {
            return;
        }
        BsonValue id = LocalCollection.idOf(after);
        if (isSet(collection, "validationAction", "warn")) {
            LOG.warn(
                    "The document {} in {} would fail validation",
                    new BsonDocument("_id", id).toJson(),
                    collection.namespace());
            return;
        }
        throw ErrorCode.DOCUMENT_VALIDATION_FAILURE
                .error("Document failed validation")
                .with(
                        "errInfo",
                        Doc.doc()
                                .add("failingDocumentId", id)
                                .add("details", explain(after))
                                .build());
    }

    /** A document on which an expression cannot be evaluated does not pass. */
    private static boolean passes(Filter test, RawDocument document) {
        try {
            return test.matches(document);
        } catch (OstracaException e) {
            return false;
        }
    }

    private boolean fails(String name, BsonValue rule, RawDocument document) {
        return !passes(Filter.parse(new BsonDocument(name, rule), context), document);
    }

    private Doc explain(RawDocument document) {
        if (rules.size() == 1 && rules.get(SCHEMA) instanceof BsonDocument schema) {
            return Doc.doc()
                    .add("operatorName", SCHEMA)
                    .addArray("schemaRulesNotSatisfied", brokenRules(schema, document));
        }
        List<BsonDocument> broken = new ArrayList<>();
        int index = 0;
        for (Map.Entry<String, BsonValue> clause : rules.entrySet()) {
            if (fails(clause.getKey(), clause.getValue(), document)) {
                broken.add(Doc.doc()
                        .add("index", index)
                        .add(
                                "details",
                                Doc.doc().add("specifiedAs", new BsonDocument(clause.getKey(), clause.getValue())))
                        .build());
            }
            index++;
        }
        return Doc.doc().add("operatorName", "$and").addArray("clausesNotSatisfied", broken);
    }

    private List<BsonDocument> brokenRules(BsonDocument schema, RawDocument document) {
        List<BsonDocument> broken = new ArrayList<>();
        schema.forEach((keyword, rule) -> {
            if (!fails(SCHEMA, alone(schema, keyword), document)) {
                return;
            }
            Doc report = Doc.doc().add("operatorName", keyword);
            if (keyword.equals("properties")) {
                report.addArray("propertiesNotSatisfied", brokenProperties(rule.asDocument(), document));
            } else {
                report.add("specifiedAs", new BsonDocument(keyword, rule));
            }
            if (keyword.equals("required")) {
                report.addArray(
                        "missingProperties",
                        rule.asArray().stream()
                                .filter(name ->
                                        !document.containsKey(name.asString().getValue()))
                                .toList());
            }
            broken.add(report.build());
        });
        return broken;
    }

    /** One keyword with those that give it its meaning, emptied of their own rules. */
    private static BsonDocument alone(BsonDocument schema, String keyword) {
        BsonDocument part = new BsonDocument(keyword, schema.get(keyword));
        List<String> companions =
                switch (keyword) {
                    case "additionalProperties" -> List.of("properties", "patternProperties");
                    case "exclusiveMinimum" -> List.of("minimum");
                    case "exclusiveMaximum" -> List.of("maximum");
                    default -> List.of();
                };
        for (String companion : companions) {
            BsonValue value = schema.get(companion);
            if (value instanceof BsonDocument named) {
                BsonDocument names = new BsonDocument();
                named.keySet().forEach(name -> names.put(name, RawDocument.EMPTY));
                part.put(companion, names);
            } else if (value != null) {
                part.put(companion, value);
            }
        }
        return part;
    }

    private List<BsonDocument> brokenProperties(BsonDocument properties, RawDocument document) {
        return properties.entrySet().stream()
                .filter(property -> fails(
                        SCHEMA,
                        new BsonDocument("properties", new BsonDocument(property.getKey(), property.getValue())),
                        document))
                .map(property -> Doc.doc()
                        .add("propertyName", property.getKey())
                        .add("description", property.getValue().asDocument().get("description"))
                        .add("specifiedAs", property.getValue())
                        .build())
                .toList();
    }
}
