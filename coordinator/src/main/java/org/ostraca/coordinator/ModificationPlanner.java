package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.IndexSpec;
import org.ostraca.index.VectorOptions;

/** Plans a {@code collMod}: its options and its index change together, or not at all. */
record ModificationPlanner(CatalogLeader catalogLeader, Ddl.Modify request, CollectionDefinition existing) {
    private static final Set<String> FOR_VIEWS = Set.of("viewOn", "pipeline");
    private static final String EXPIRY = "expireAfterSeconds";
    private static final String PREPARE_UNIQUE = "prepareUnique";

    Transition plan() {
        BsonDocument options = existing.options().clone();
        request.options().forEach((name, value) -> {
            checkApplies(name);
            if (value.isNull()) {
                options.remove(name);
            } else if (name.equals(TimeSeries.OPTION) && existing.kind() instanceof TimeSeries series) {
                options.put(
                        name,
                        new TimeSeries(
                                        series.timeField(),
                                        series.metaField(),
                                        series.bucketing().changedBy(value.asDocument()))
                                .toOption());
            } else {
                options.put(name, value);
            }
        });
        if (request.options().containsKey("validator")) {
            options.putIfAbsent("validationLevel", new BsonString("strict"));
            options.putIfAbsent("validationAction", new BsonString("error"));
        }
        CollectionDefinition changed = existing.withOptions(catalogLeader.nextNumber(), options);
        if (changed.kind() instanceof CollectionKind.View) {
            ViewGraph.check(changed, catalogLeader.catalog);
        }
        BsonDocument index = request.index();
        return index == null ? Transition.redefine(changed, Outcome.OK) : changeIndex(changed, index);
    }

    private void checkApplies(String option) {
        boolean applies =
                switch (option) {
                    case "size", "max" -> existing.kind() instanceof CollectionKind.Capped;
                    case EXPIRY ->
                        existing.options().containsKey("clusteredIndex") || existing.kind() instanceof TimeSeries;
                    case TimeSeries.OPTION -> existing.kind() instanceof TimeSeries;
                    case "index" -> existing.kind().isStored();
                    default ->
                        FOR_VIEWS.contains(option)
                                ? existing.kind() instanceof CollectionKind.View
                                : existing.kind().hasIdIndex();
                };
        if (!applies) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    existing.namespace() + " is not of a kind that has the option '" + option + "'");
        }
    }

    private Transition changeIndex(CollectionDefinition collection, BsonDocument change) {
        checkApplies("index");
        IndexDefinition index = find(change);
        BsonDocument spec = index.spec().clone();
        if (change.containsKey(VectorOptions.ATLAS)) {
            return rebuild(
                    IndexSpec.parse(
                            spec.append(VectorOptions.ATLAS, change.get(VectorOptions.ATLAS)), Collation.SIMPLE),
                    Outcome.OK);
        }
        Doc reply = Doc.doc();
        for (String option : List.of(EXPIRY, "hidden", PREPARE_UNIQUE)) {
            BsonValue old = spec.get(option, option.equals(EXPIRY) ? null : BsonBoolean.FALSE);
            BsonValue value = change.get(option);
            boolean moot = option.equals(PREPARE_UNIQUE)
                    && CollectionDefinition.specOf(index).unique();
            if (value != null && !value.equals(old) && !moot) {
                reply.add(option + "_old", old).add(option + "_new", value);
                spec.put(option, value);
            }
        }
        if (change.containsKey(EXPIRY) && spec.getDocument("key").size() > 1) {
            throw ErrorCode.INVALID_OPTIONS.error("Only an index on one field can expire documents");
        }
        if (reply.build().containsKey(PREPARE_UNIQUE + "_new") && change.size() > 2) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "prepareUnique cannot change together with another option of the index");
        }
        if (change.containsKey("unique") && !CollectionDefinition.specOf(index).unique()) {
            return makeUnique(spec, reply);
        }
        if (request.dryRun()) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        IndexSpec parsed = IndexSpec.parse(spec, Collation.SIMPLE);
        IndexPlanner.checkEnforceable(parsed, collection.placement());
        TimeSeriesRules.checkIndex(collection, parsed);
        List<IndexDefinition> indexes = collection.indexes().stream()
                .map(other -> other.equals(index) ? new IndexDefinition(index.id(), parsed.toDocument(), true) : other)
                .toList();
        return Transition.redefine(collection.withIndexes(collection.version(), indexes), Outcome.of(reply.build()));
    }

    private Transition makeUnique(BsonDocument spec, Doc reply) {
        if (spec.remove(PREPARE_UNIQUE) == null && !request.dryRun()) {
            throw ErrorCode.INVALID_OPTIONS.error("Set prepareUnique on the index before making it unique");
        }
        if (!request.options().isEmpty()) {
            throw ErrorCode.INVALID_OPTIONS.error("Make the index unique in a collMod of its own");
        }
        IndexSpec unique = IndexSpec.parse(spec.append("unique", BsonBoolean.TRUE), Collation.SIMPLE);
        IndexPlanner.checkEnforceable(unique, existing.placement());
        TimeSeriesRules.checkIndex(existing, unique);
        return rebuild(
                unique,
                request.dryRun()
                        ? Outcome.OK
                        : Outcome.of(reply.add("unique_new", true).build()));
    }

    /** Builds the index beside the old one of its name, which it then replaces. */
    private Transition rebuild(IndexSpec index, Outcome outcome) {
        List<IndexDefinition> indexes = new ArrayList<>(existing.indexes());
        indexes.add(new IndexDefinition(catalogLeader.nextIndexId(), index.toDocument(), false));
        return IndexBuilder.begin(
                catalogLeader,
                existing.withIndexes(catalogLeader.nextNumber(), indexes),
                false,
                request.dryRun(),
                outcome);
    }

    private IndexDefinition find(BsonDocument change) {
        String name = change.get("keyPattern") instanceof BsonDocument pattern
                ? IndexPlanner.withPattern(pattern, existing.indexSpecs()).name()
                : change.getString("name").getValue();
        if (name.equals(IndexSpec.ID_INDEX_NAME)) {
            throw (change.containsKey(EXPIRY) ? ErrorCode.INVALID_OPTIONS : ErrorCode.BAD_VALUE)
                    .error("The index on _id cannot be changed");
        }
        return existing.indexes().stream()
                .filter(index -> index.name().equals(name))
                .findFirst()
                .orElseThrow(() -> ErrorCode.INDEX_NOT_FOUND.error("index not found with name [" + name + "]"));
    }
}
