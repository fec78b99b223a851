package org.ostraca.shard.write;

import java.util.List;
import java.util.function.BiPredicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.execution.Batcher;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Optimizer;
import org.ostraca.planner.plan.Splitter;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.StageParser;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;
import org.ostraca.shard.layout.LocalCollection;

/**
 * The shell's methods of a collection, within one logical shard.
 *
 * @param millis how long the script has left
 */
record ScriptCollection(
        LogicalShard shard,
        LocalCollection collection,
        WriteRequest.Author author,
        BiPredicate<String, Access.Resource> allowed,
        long millis) {

    BsonValue call(String method, BsonArray given) {
        Call call = new Call(method, given);
        return switch (method) {
            case "find" -> new BsonArray(find(call, 0));
            case "findOne" -> Values.orNull(find(call, 1).stream().findFirst().orElse(null));
            case "countDocuments" -> count(call);
            case "aggregate" -> new BsonArray(aggregate(call));
            case "insertOne" -> {
                call.options(1);
                yield acknowledged().add("insertedId", insert(call.document(0))).build();
            }
            case "insertMany" -> insertMany(call);
            case "updateOne", "updateMany", "replaceOne" -> update(call);
            case "deleteOne", "deleteMany" ->
                acknowledged()
                        .addCount(
                                "deletedCount",
                                modify(call, null, call.options(1, "collation", "hint"), Statement.Image.NONE)
                                        .matched())
                        .build();
            case "findOneAndUpdate", "findOneAndReplace", "findOneAndDelete" -> findAndModify(call);
            default -> throw ErrorCode.BAD_VALUE.error("A collection has no method " + method);
        };
    }

    /** A method and its arguments. */
    private record Call(String method, BsonArray given) {
        @Nullable
        BsonValue get(int position) {
            return position >= given.size() || Values.isNullish(given.get(position)) ? null : given.get(position);
        }

        String describe(int position) {
            return "Argument " + (position + 1) + " of " + method;
        }

        BsonDocument document(int position) {
            return Operands.document(get(position), ErrorCode.TYPE_MISMATCH, describe(position));
        }

        BsonDocument documentOrEmpty(int position) {
            return get(position) == null ? RawDocument.EMPTY : document(position);
        }

        Arguments options(int position, String... allowed) {
            return Arguments.of(method, documentOrEmpty(position), ErrorCode.TYPE_MISMATCH, List.of(allowed));
        }

        /** The second argument of an update or a replacement. */
        BsonValue change() {
            boolean replaces = method.equals("replaceOne") || method.equals("findOneAndReplace");
            if (!replaces && get(1) instanceof BsonArray pipeline) {
                return pipeline;
            }
            BsonDocument change = document(1);
            if (replaces == (!change.isEmpty() && FieldPath.isOperator(change.getFirstKey()))) {
                throw ErrorCode.BAD_VALUE.error(describe(1)
                        + (replaces ? " cannot have update operators" : " must have update operators, such as $set"));
            }
            return change;
        }
    }

    private static @Nullable BsonDocument document(Arguments options, String name) {
        return options.has(name)
                ? Operands.document(options.get(name), ErrorCode.TYPE_MISMATCH, options.describe(name))
                : null;
    }

    private static boolean flag(Arguments options, String name) {
        return options.has(name) && Operands.bool(options.get(name), ErrorCode.TYPE_MISMATCH, options.describe(name));
    }

    private static long amount(Arguments options, String name) {
        long amount = options.has(name)
                ? Operands.int64(options.get(name), ErrorCode.TYPE_MISMATCH, options.describe(name))
                : 0;
        if (amount < 0) {
            throw ErrorCode.BAD_VALUE.error(options.describe(name) + " cannot be negative");
        }
        return amount;
    }

    private static Query.Access access(Arguments options) {
        BsonValue hint = options.get("hint");
        return new Query.Access(hint instanceof BsonString ? hint : document(options, "hint"), null, null);
    }

    private static Doc acknowledged() {
        return Doc.doc().add("acknowledged", true);
    }

    private void require(String action) {
        Namespace name = collection.definition().namespace();
        if (!allowed.test(action, Access.Resource.of(name.database(), name.collection()))) {
            throw ErrorCode.UNAUTHORIZED.error("not authorized on " + name.database()
                    + ": the procedure's caller lacks " + action + " on " + name);
        }
    }

    private Evaluation evaluation(Arguments options) {
        return shard.session().evaluation(document(options, "collation"), millis);
    }

    private List<RawDocument> find(Call call, long most) {
        Arguments options = call.options(2, "sort", "skip", "limit", "hint", "collation");
        return read(
                Query.matching(call.documentOrEmpty(0))
                        .projected(call.documentOrEmpty(1))
                        .using(access(options))
                        .sorted(document(options, "sort"))
                        .window(amount(options, "skip"), most != 0 ? most : amount(options, "limit")),
                options);
    }

    private BsonValue count(Call call) {
        Arguments options = call.options(1, "skip", "limit", "hint", "collation");
        Query query = Query.matching(call.documentOrEmpty(0))
                .using(access(options))
                .window(amount(options, "skip"), amount(options, "limit"))
                .yielding(Query.Output.COUNT);
        return Doc.count(read(query, options).get(0).getInt64(Query.VALUE).getValue());
    }

    private List<RawDocument> aggregate(Call call) {
        Arguments options = call.options(1, "hint", "collation");
        List<BsonDocument> stages = Operands.array(call.get(0), ErrorCode.TYPE_MISMATCH, call.describe(0)).stream()
                .map(stage -> Operands.document(stage, ErrorCode.TYPE_MISMATCH, "A stage"))
                .toList();
        QueryContext context = shard.reading().query().context();
        ParseCache parsed = new ParseCache(evaluation(options)
                .context(context.env(), collection.collation(), context::checkInterrupt)
                .withIndexes(collection::readyIndexes));
        Query query = Optimizer.optimize(
                Query.ofPipeline(new StageParser(parsed).parse(stages)).using(access(options)), parsed);
        if (!Splitter.forOneShard(query, List.of(), parsed).router().isEmpty()) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "A script's pipeline cannot read or write another collection, nor make its own documents");
        }
        return read(query, options);
    }

    private List<RawDocument> read(Query query, Arguments options) {
        require("find");
        return shard.session()
                .read(
                        collection,
                        shard.token(),
                        query,
                        evaluation(options),
                        reading -> reading.piece(true, () -> {
                            try (Batcher batcher = new Batcher(
                                    reading.results(),
                                    0,
                                    reading.query().context().workspace())) {
                                List<RawDocument> documents = batcher.takeFull(Integer.MAX_VALUE);
                                if (!batcher.exhausted()) {
                                    throw ErrorCode.BSON_OBJECT_TOO_LARGE.error(
                                            "A script can read at most 16 MB at a time");
                                }
                                return documents;
                            }
                        }));
    }

    private BsonValue insert(BsonDocument given) {
        require("insert");
        Env env = shard.reading().query().context().env();
        RawDocument document = StoredDocuments.prepareInsert(RawDocument.of(given), env::newObjectId, env);
        if (!collection.definition().placement().tokenOf(document).equals(shard.token())) {
            throw outside();
        }
        write(new Statement.Insert(0, document));
        return LocalCollection.idOf(document);
    }

    private BsonValue insertMany(Call call) {
        Arguments options = call.options(1, "ordered");
        boolean ordered = !options.has("ordered") || flag(options, "ordered");
        OstracaException first = null;
        BsonDocument ids = new BsonDocument();
        Deadline deadline = new Deadline(shard.reading().query().context().env(), millis);
        for (BsonValue document : Operands.array(call.get(0), ErrorCode.TYPE_MISMATCH, call.describe(0))) {
            deadline.check();
            try {
                ids.put(
                        Integer.toString(ids.size()),
                        insert(Operands.document(document, ErrorCode.TYPE_MISMATCH, "What insertMany inserts")));
            } catch (OstracaException e) {
                if (ordered || !shard.session().survives(e)) {
                    throw e;
                }
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
        return acknowledged().add("insertedIds", ids).build();
    }

    private BsonValue update(Call call) {
        Result result = modify(
                call,
                call.change(),
                call.options(2, "upsert", "arrayFilters", "sort", "collation", "hint"),
                Statement.Image.NONE);
        return acknowledged()
                .add("insertedId", Values.orNull(result.upsertedId()))
                .addCount("matchedCount", result.matched())
                .addCount("modifiedCount", result.modified())
                .add("upsertedCount", result.upsertedId() == null ? 0 : 1)
                .build();
    }

    private BsonValue findAndModify(Call call) {
        require("find");
        if (call.method.equals("findOneAndDelete")) {
            return Values.orNull(modify(
                            call,
                            null,
                            call.options(1, "projection", "sort", "collation", "hint"),
                            Statement.Image.BEFORE)
                    .image());
        }
        Arguments options = call.options(
                2,
                "projection",
                "sort",
                "upsert",
                "arrayFilters",
                "returnDocument",
                "returnNewDocument",
                "collation",
                "hint");
        BsonValue version = options.fields()
                .get("returnDocument", new BsonString(flag(options, "returnNewDocument") ? "after" : "before"));
        boolean after = version.equals(new BsonString("after"));
        if (!after && !version.equals(new BsonString("before"))) {
            throw ErrorCode.BAD_VALUE.error(options.describe("returnDocument") + " is \"before\" or \"after\"");
        }
        return Values.orNull(
                modify(call, call.change(), options, after ? Statement.Image.AFTER : Statement.Image.BEFORE)
                        .image());
    }

    private Result modify(Call call, @Nullable BsonValue update, Arguments options, Statement.Image image) {
        require(update == null ? "remove" : "update");
        if (flag(options, "upsert")) {
            require("insert");
        }
        List<BsonDocument> arrayFilters = Operands.array(
                        options.fields().get("arrayFilters", new BsonArray()),
                        ErrorCode.TYPE_MISMATCH,
                        options.describe("arrayFilters"))
                .stream()
                .map(filter -> Operands.document(filter, ErrorCode.TYPE_MISMATCH, "An array filter"))
                .toList();
        Statement.Modification modification = new Statement.Modification(
                call.document(0),
                update,
                arrayFilters,
                document(options, "sort"),
                access(options).hint(),
                call.method.endsWith("Many"),
                flag(options, "upsert"),
                image,
                document(options, "projection"),
                null,
                false,
                evaluation(options));
        Statement.Reach reach = Statement.Reach.of(Scope.of(shard.token()));
        Result result = write(new Statement.Modify(0, modification, reach));
        return modification.multi() && modification.upsert() && result.matched() == 0
                ? write(new Statement.Modify(0, modification.single(), reach))
                : result;
    }

    private Result write(Statement statement) {
        Result result = shard.session().write(collection, statement, author, shard.statement());
        if (result == null) {
            throw outside();
        }
        return result;
    }

    private OstracaException outside() {
        return ErrorCode.INVALID_OPTIONS.error("A script cannot write outside its logical shard: the document in "
                + collection.definition().namespace() + " must have the same shard-key value");
    }
}
