package org.ostraca.router.handler;

import static org.ostraca.router.command.Requirement.writing;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.DraftOptions;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.PipelineNeeds;

/** What the commands about collections and documents take, where that depends on their arguments. */
final class DataNeeds {
    private DataNeeds() {}

    static List<Need> listCollections(Invocation invocation) {
        return invocation.arguments().flag("authorizedCollections")
                        && invocation.arguments().flag("nameOnly")
                ? List.of()
                : List.of(Need.onDatabase("listCollections", invocation.database()));
    }

    static List<Need> update(Invocation invocation) {
        boolean upserts = invocation.arguments().documents("updates").stream().anyMatch(DataNeeds::upserts);
        return writing(invocation, invocation.namespace(), upserts ? List.of("update", "insert") : List.of("update"));
    }

    static List<Need> findAndModify(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        return writing(
                invocation,
                invocation.namespace(),
                List.of(
                        "find",
                        arguments.flag("remove") ? "remove" : "update",
                        arguments.flag("upsert") ? "insert" : "find"));
    }

    static List<Need> aggregate(Invocation invocation) {
        return PipelineNeeds.of(
                invocation.subject().isString() ? invocation.namespace() : new Namespace(invocation.database(), ""),
                invocation.arguments().value("pipeline"),
                invocation.arguments().flag("bypassDocumentValidation"));
    }

    static List<Need> create(Invocation invocation) {
        boolean implied = invocation.caller().may(Need.on("insert", invocation.namespace()))
                && !invocation.arguments().has("viewOn");
        return withView(invocation, implied ? "insert" : "createCollection");
    }

    static List<Need> createGlobalIndex(Invocation invocation) {
        return List.of(
                Need.on("createCollection", invocation.namespace()),
                Need.on("createIndex", named(invocation, "source")),
                Need.on("find", named(invocation, "source")));
    }

    private static Namespace named(Invocation invocation, String field) {
        return Namespace.of(invocation.database(), invocation.arguments().string(field));
    }

    private static boolean upserts(BsonDocument statement) {
        return BsonBoolean.TRUE.equals(statement.get("upsert"));
    }

    static List<Need> bulkWrite(Invocation invocation) {
        List<BsonDocument> namespaces = invocation.arguments().documents("nsInfo");
        Set<Need> needs = new HashSet<>();
        for (BsonDocument op : invocation.arguments().documents("ops")) {
            Map.of("insert", "insert", "update", "update", "delete", "remove").forEach((kind, action) -> {
                long index = op.get(kind) instanceof BsonNumber number ? Arguments.toLong(number) : -1;
                if (index >= 0
                        && index < namespaces.size()
                        && namespaces.get((int) index).get("ns") instanceof BsonString name) {
                    needs.addAll(writing(
                            invocation,
                            Namespace.parse(name.getValue()),
                            List.of(action, upserts(op) ? "insert" : action)));
                }
            });
        }
        return List.copyOf(needs);
    }

    static List<Need> explain(Invocation outer) {
        Invocation inner = outer.explained();
        return inner.command().equals(outer.command()) ? List.of(Need.EVERYTHING) : inner.needs();
    }

    /** Whoever may read a view needs nothing else, so whoever defines one must be able to read all that it does. */
    static List<Need> withView(Invocation invocation, String action) {
        Arguments arguments = invocation.arguments();
        List<Need> needs = new ArrayList<>(List.of(Need.on(action, invocation.namespace())));
        if (arguments.has("viewOn")) {
            needs.add(Need.on("find", new Namespace(invocation.database(), arguments.string("viewOn"))));
            needs.addAll(PipelineNeeds.of(
                    new Namespace(invocation.database(), arguments.string("viewOn")),
                    arguments.value("pipeline"),
                    false));
        }
        if (invocation.command().name().equals("collMod") && arguments.has("viewOn") != arguments.has("pipeline")) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "With authentication on, collMod takes a view's viewOn and pipeline together");
        }
        return needs;
    }

    /** A new name must not show the documents to someone who could not read them. */
    static List<Need> rename(Invocation invocation) {
        Namespace from = Namespace.parse(invocation.arguments().string("renameCollection"));
        Namespace to = Namespace.parse(invocation.arguments().string("to"));
        List<Need> needs = new ArrayList<>();
        Need withinDatabase = Need.onDatabase("renameCollectionSameDB", from.database());
        if (from.database().equals(to.database())
                && invocation.caller().may(withinDatabase)
                && !invocation.caller().may(Need.on("find", to))) {
            needs.add(withinDatabase);
        } else {
            needs.addAll(List.of(
                    Need.on("find", from),
                    Need.on("dropCollection", from),
                    Need.on("insert", to),
                    Need.on("createIndex", to)));
        }
        if (invocation.arguments().flag("dropTarget")) {
            needs.add(Need.on("dropCollection", to));
        }
        return needs;
    }

    /** As for a rename, and for the making of a collection or a view. */
    static List<Need> commitDrafts(Invocation invocation) {
        List<Need> needs = new ArrayList<>();
        for (Job.Renaming each : DraftOptions.renamings(invocation.database(), invocation.arguments())) {
            Stream.of("find", "dropCollection").forEach(action -> needs.add(Need.on(action, each.draft())));
            Stream.of("createCollection", "insert", "createIndex")
                    .forEach(action -> needs.add(Need.on(action, each.to())));
            if (invocation.arguments().flag("dropTargets")) {
                needs.add(Need.on("dropCollection", each.to()));
            }
        }
        return needs;
    }

    /** A large budget adds shards, which moves everybody's data. */
    static List<Need> customAction(Invocation invocation) {
        String action = invocation.arguments().string("customAction");
        Namespace namespace = named(invocation, "collection");
        List<Need> needs =
                new ArrayList<>(List.of(Need.on(action.equals("GetCollection") ? "collStats" : "collMod", namespace)));
        if (action.equals("CreateCollection")) {
            needs.add(
                    Need.on(invocation.arguments().has("shardKey") ? "enableSharding" : "createCollection", namespace));
        }
        Quota quota = new Quota(invocation.arguments().number(Quota.THROUGHPUT, 0), false, 0);
        boolean fits = invocation
                .cluster()
                .client()
                .knownTopology()
                .thenApply(topology -> !quota.needsMoreShards(topology))
                .getNow(false);
        if (!fits) {
            needs.add(Need.onCluster("addShard"));
        }
        return needs;
    }
}
