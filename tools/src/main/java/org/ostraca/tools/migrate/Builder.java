package org.ostraca.tools.migrate;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.ScriptCopy;
import org.ostraca.tools.client.SearchIndexCopy;

/** Gives the target's collections their definitions. Every step can be repeated. */
record Builder(Side target) {
    /** Makes it empty and without indexes. */
    void create(Definition wanted) {
        Namespace name = wanted.name();
        target.drop(name);
        target.run(name, "create", Doc.doc().addAll(wanted.options()));
        if (wanted.isTimeSeries()) {
            target.run(name, "dropIndexes", Doc.doc().add("index", "*"));
        }
        if (wanted.placement().containsKey("key")) {
            target.run(
                    "admin",
                    keyed(Doc.doc().add("shardCollection", name.toString()), wanted)
                            .add("globalId", wanted.placement().get("globalId")));
        }
    }

    private static Doc keyed(Doc command, Definition definition) {
        return command.add("key", definition.placement().get("key"))
                .add("hierarchical", definition.placement().get("hierarchical"));
    }

    /** Whether one can become the other without a new copy. */
    static boolean fits(Definition built, Definition wanted) {
        return Objects.equals(built.uuid(), wanted.uuid())
                && Objects.equals(
                        built.placement().get("key"), wanted.placement().get("key"))
                && (!wanted.isView() || built.options().equals(wanted.options()));
    }

    void change(Definition built, Definition wanted) {
        Namespace name = wanted.name();
        if (!built.options().equals(wanted.options())) {
            changeOptions(wanted);
        }
        List<BsonDocument> missing = new ArrayList<>(wanted.indexes());
        for (BsonDocument old : built.indexes()) {
            BsonDocument successor = missing.stream()
                    .filter(index -> withoutExpiry(index).equals(withoutExpiry(old))
                            && index.containsKey(Definition.EXPIRY) == old.containsKey(Definition.EXPIRY))
                    .findFirst()
                    .orElse(null);
            missing.remove(successor);
            if (successor == null) {
                drop(
                        name.database(),
                        SearchIndexCopy.isSearchIndex(old)
                                ? Doc.doc()
                                        .add("dropSearchIndex", name.collection())
                                        .add("name", old.get("name"))
                                : Doc.doc()
                                        .add("dropIndexes", name.collection())
                                        .add("index", old.get("name")));
            } else if (!successor.equals(old)) {
                target.run(
                        name,
                        "collMod",
                        Doc.doc()
                                .add(
                                        "index",
                                        Doc.doc()
                                                .add("name", old.get("name"))
                                                .add(Definition.EXPIRY, successor.get(Definition.EXPIRY))));
            }
        }
        if (!missing.isEmpty()) {
            target.run(name, "createIndexes", Doc.doc().addArray("indexes", missing));
        }
        for (BsonDocument old : built.triggers()) {
            if (!wanted.triggers().contains(old)) {
                drop(
                        name.database(),
                        Doc.doc().add("dropTrigger", old.get("name")).add("collection", name.collection()));
            }
        }
        wanted.triggers().forEach(trigger -> target.run(name.database(), ScriptCopy.createTrigger(name, trigger)));
    }

    private static BsonDocument withoutExpiry(BsonDocument index) {
        BsonDocument rest = Doc.doc().addAll(index).build();
        rest.remove(Definition.EXPIRY);
        return rest;
    }

    private void drop(String database, Doc command) {
        try {
            target.run(database, command);
        } catch (MongoCommandException e) {
            if (e.getCode() != ErrorCode.INDEX_NOT_FOUND.code() && e.getCode() != ErrorCode.NO_SUCH_KEY.code()) {
                throw e;
            }
        }
    }

    private void changeOptions(Definition wanted) {
        BsonDocument options = wanted.options();
        if (wanted.isTimeSeries()) {
            BsonDocument bucketing = options.getDocument(Definition.TIME_SERIES).clone();
            bucketing.keySet().removeAll(List.of("timeField", "metaField"));
            target.run(
                    wanted.name(),
                    "collMod",
                    Doc.doc()
                            .add(Definition.TIME_SERIES, bucketing)
                            .add(Definition.EXPIRY, options.get(Definition.EXPIRY, new BsonString("off"))));
            return;
        }
        target.run(
                wanted.name(),
                "collMod",
                Doc.doc()
                        .add("validator", options.get("validator", new BsonDocument()))
                        .add("validationLevel", options.get("validationLevel"))
                        .add("validationAction", options.get("validationAction"))
                        .add("cappedSize", options.get("size"))
                        .add("cappedMax", wanted.isCapped() ? options.get("max", new BsonInt32(0)) : null)
                        .add(
                                "changeStreamPreAndPostImages",
                                options.get(
                                        "changeStreamPreAndPostImages", new BsonDocument("enabled", BsonBoolean.FALSE)))
                        .add(
                                Definition.EXPIRY,
                                options.containsKey("clusteredIndex")
                                        ? options.get(Definition.EXPIRY, new BsonString("off"))
                                        : null));
    }

    /** What Ostraca alone has, and what would have slowed the copy. */
    void complete(Definition wanted) {
        Namespace name = wanted.name();
        if (wanted.placement().get("globalIndex") instanceof BsonDocument index) {
            target.run(name, "createGlobalIndex", keyed(Doc.doc(), wanted).addAll(index));
            if (!wanted.indexes().isEmpty()) {
                target.run(name, "createIndexes", Doc.doc().addArray("indexes", wanted.indexes()));
            }
        }
        if (wanted.placement().get("quota") instanceof BsonDocument quota) {
            target.run(
                    name.database(),
                    Doc.doc()
                            .add("customAction", "UpdateCollection")
                            .add("collection", name.collection())
                            .addAll(quota));
        }
    }
}
