package org.ostraca.router.command;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.shape.Execution;
import org.ostraca.router.shape.Shapes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what slow commands looked for. Documents to be stored stay out of the log. */
final class SlowLog {
    private static final Logger LOG = LoggerFactory.getLogger("org.ostraca.SlowQuery");

    /** Its lines have no prefix. */
    private static final Logger JSON_LOG = LoggerFactory.getLogger("org.ostraca.SlowQuery.Json");

    /** By which tools find slow queries in MongoDB's log. */
    private static final int MONGODB_ID = 51803;

    /** A shard notices a kill, and a write that waits for a lock is answered, within this time. */
    private static final long STOPPING_MILLIS = 300;

    private static final int MAX_CHARACTERS = 500;
    private static final List<String> FIELDS = List.of("filter", "query", "sort", "hint", "pipeline", "comment");
    private static final BsonString LEFT_OUT = new BsonString("...");

    private SlowLog() {}

    static void note(Invocation ended, Execution execution, @Nullable Throwable failure) {
        if (ended.cost().shardsAsked() == 0) {
            return;
        }
        boolean slow = TimeUnit.MICROSECONDS.toMillis(execution.micros()) >= setting(ended, Setting.SLOW_MILLIS);
        if (slow) {
            ended.services().activity().countSlow();
        }
        OstracaException error = failure == null ? null : OstracaException.from(failure);
        if (error == null || !(error.is(ErrorCode.INTERRUPTED) || error.is(ErrorCode.MAX_TIME_MS_EXPIRED))) {
            if (slow) {
                write(ended, execution, error);
            }
            return;
        }
        // No reply has said what the shards did for it.
        ended.env()
                .delay(STOPPING_MILLIS)
                .thenCompose(later -> ended.cluster()
                        .askNodes(new DiagnosisRequest.ReportWork(ended.cost().operation(ended.id()))))
                .thenAccept(nodes -> {
                    Effort effort = nodes.stream()
                            .flatMap(work -> work.scans().stream())
                            .map(DiagnosisRequest.Scan::effort)
                            .reduce(ended.cost().effort(), Effort::plus);
                    Execution whole = Execution.first(execution.micros(), 0, effort);
                    ended.services()
                            .queryStats()
                            .add(ended.database(), ended.request().body(), whole);
                    if (slow) {
                        write(ended, whole, error);
                    }
                });
    }

    private static long setting(Invocation invocation, Setting setting) {
        return invocation.cluster().client().knownSetting(setting);
    }

    /** All of a user's text is in JSON, in which it cannot start a line. */
    private static void write(Invocation ended, Execution execution, @Nullable OstracaException error) {
        BsonDocument command =
                setting(ended, Setting.SLOW_VALUES) != 0 ? describe(ended) : Shapes.ofCommand(describe(ended));
        String json = command.toJson();
        String shortened = json.substring(0, Math.min(json.length(), MAX_CHARACTERS));
        long millis = TimeUnit.MICROSECONDS.toMillis(execution.micros());
        Cost cost = ended.cost();
        BsonDocument details = details(ended, execution, error);
        if (setting(ended, Setting.SLOW_JSON) == 0) {
            LOG.info(
                    "{} ms, {} shards asked, {} RU: {} {}",
                    millis,
                    cost.shardsAsked(),
                    cost.requestUnits(),
                    shortened,
                    details.toJson());
            return;
        }
        Doc attributes = Doc.doc()
                .add("type", "command")
                .add("ns", ended.reportedNamespace())
                .add(
                        "command",
                        json.length() > MAX_CHARACTERS
                                ? new BsonDocument("$truncated", new BsonString(shortened))
                                : command)
                .addAll(details)
                .add("nShards", cost.shardsAsked())
                .add("requestUnits", cost.requestUnits())
                .add("durationMillis", millis);
        JSON_LOG.info(Doc.doc()
                .add("t", new BsonDateTime(ended.env().hostMillis()))
                .add("s", "I")
                .add("c", "COMMAND")
                .add("id", MONGODB_ID)
                .add("ctx", "conn" + ended.client().connection())
                .add("msg", "Slow query")
                .add("attr", attributes)
                .build()
                .toJson());
    }

    private static BsonDocument details(Invocation ended, Execution execution, @Nullable OstracaException error) {
        Effort effort = execution.effort();
        Doc details = Doc.doc();
        String plan = effort.plan();
        if (plan != null) {
            details.add("planSummary", plan)
                    .add("keysExamined", effort.keys())
                    .add("docsExamined", effort.documents())
                    .add("hasSortStage", effort.sorted() ? BsonBoolean.TRUE : null)
                    .add("nreturned", execution.returned());
        }
        Access.User user = ended.caller().user();
        details.add("waitedMillis", TimeUnit.MICROSECONDS.toMillis(ended.cost().waitedMicros()))
                .add("remote", ended.client().remote())
                .add("appName", ended.client().appName())
                .add("user", user == null ? null : new BsonString(user.name().toString()));
        return (error == null
                        ? details
                        : details.add("errCode", error.code())
                                .add("errName", error.toDocument().get("codeName")))
                .build();
    }

    private static BsonDocument describe(Invocation invocation) {
        String name = invocation.command().name();
        Arguments arguments = invocation.arguments();
        Doc shown = Doc.doc()
                .add(name, name.equals("explain") ? describe(invocation.explained()) : invocation.subject())
                .add("$db", invocation.database());
        FIELDS.forEach(field -> shown.add(field, arguments.value(field)));
        for (String statements : List.of("updates", "deletes")) {
            arguments.documents(statements).stream().findFirst().ifPresent(first -> shown.add("q", first.get("q")));
        }
        BsonDocument description = shown.build();
        description.computeIfPresent("pipeline", (field, stages) -> withoutDocuments(stages));
        return description;
    }

    /** A pipeline may store what a {@code $documents} stage gives it, at any depth. */
    private static BsonValue withoutDocuments(BsonValue value) {
        if (value instanceof BsonArray elements) {
            return new BsonArray(
                    elements.stream().map(SlowLog::withoutDocuments).toList());
        }
        if (!(value instanceof BsonDocument fields)) {
            return value;
        }
        BsonDocument kept = new BsonDocument();
        fields.forEach((name, field) -> kept.put(name, name.equals("$documents") ? LEFT_OUT : withoutDocuments(field)));
        return kept;
    }
}
