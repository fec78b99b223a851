package org.ostraca.router.command;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.shape.Shapes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what slow commands looked for. Documents to be stored stay out of the log. */
final class SlowLog {
    private static final Logger LOG = LoggerFactory.getLogger("org.ostraca.SlowQuery");
    private static final int MAX_CHARACTERS = 500;
    private static final List<String> FIELDS = List.of("filter", "query", "sort", "hint", "pipeline", "comment");
    private static final BsonString LEFT_OUT = new BsonString("...");

    private SlowLog() {}

    static void note(Invocation ended, long millis) {
        Cost cost = ended.cost();
        if (cost.shardsAsked() > 0 && millis >= ended.cluster().client().knownSetting(Setting.SLOW_MILLIS)) {
            // As JSON, in which no text of a user's can start a line.
            boolean withValues = ended.cluster().client().knownSetting(Setting.SLOW_VALUES) != 0;
            String json = (withValues ? describe(ended) : Shapes.ofCommand(describe(ended))).toJson();
            LOG.info(
                    "{} ms, {} shards asked, {} RU: {}",
                    millis,
                    cost.shardsAsked(),
                    cost.requestUnits(),
                    json.substring(0, Math.min(json.length(), MAX_CHARACTERS)));
        }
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
