package org.ostraca.router.monitor;

import static java.util.Objects.requireNonNullElse;

import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.name.Namespace;
import org.ostraca.router.command.CommandTotals;
import org.ostraca.router.command.Services;
import org.ostraca.router.diagnosis.CurrentOperations;
import org.ostraca.router.diagnosis.History;
import org.ostraca.router.diagnosis.IndexAdvice;
import org.ostraca.router.diagnosis.OperationStages;
import org.ostraca.router.diagnosis.RouterRequest;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Caller;
import org.ostraca.router.shape.ShapeCosts;

/** What the dashboard draws of the clients' commands on all routers, less what the caller may not see. */
public final class QueriesPage {
    private static final int ROWS = 30;
    private static final int SHOWN_CHARACTERS = 400;
    private static final long FRESH_MILLIS = 1_000;
    private static final long SHAPES_FRESH_MILLIS = 3_000;

    /** The fields of a command that say nothing of what it does. */
    private static final Set<String> ENVELOPE = Set.of(
            "$db",
            "$clusterTime",
            "$readPreference",
            "lsid",
            "txnNumber",
            "autocommit",
            "startTransaction",
            "ordered",
            "cursor");

    private final Services services;
    private final Env env;
    private final Shared<Routers.Replies<History.Past>> pasts;
    private final Shared<List<ShapeCosts>> shapes;
    private final Shared<Optional<IndexAdvice>> advice;

    public QueriesPage(Services services) {
        this.services = services;
        env = services.cluster().env();
        pasts = new Shared<>(
                env, FRESH_MILLIS, () -> env.await(services.routers().ask(new RouterRequest.ReadHistory())));
        shapes = new Shared<>(env, SHAPES_FRESH_MILLIS, () -> OperationStages.shapes(services));
        advice = new Shared<>(env, SHAPES_FRESH_MILLIS, () -> {
            List<ShapeCosts> known = shapes.get();
            // It needs the catalog, and the rest of the page must not wait for that.
            return env.await(env.completeOnTimeout(
                    services.pool()
                            .submit(() -> IndexAdvice.of(services.cluster(), null, known))
                            .handle((found, failure) -> Optional.ofNullable(found)),
                    Optional.empty(),
                    SHAPES_FRESH_MILLIS));
        });
    }

    /** The last hour, in slots. */
    public Doc history() {
        Map<Long, History.Slot> slots = new TreeMap<>();
        pasts.get()
                .values()
                .flatMap(past -> past.slots().stream())
                .forEach(slot -> slots.merge(slot.number(), slot, History.Slot::plus));
        double seconds = History.SLOT_MILLIS / 1e3;
        return Doc.doc()
                .add("slots", History.SLOTS)
                .add("slotMillis", History.SLOT_MILLIS)
                .add("now", env.millis() / History.SLOT_MILLIS)
                .addArray(
                        "points",
                        slots.values().stream()
                                .map(slot -> Doc.doc()
                                        .add("slot", slot.number())
                                        .add("commands", slot.commands().timed() / seconds)
                                        .add("errors", slot.errors() / seconds)
                                        .add("lockWaitMicros", slot.lockWaitMicros() / seconds)
                                        .addAll(latency(slot.commands()))
                                        .build())
                                .toList());
    }

    private static BsonDocument latency(CommandTotals totals) {
        if (totals.timed() <= 0) {
            return RawDocument.EMPTY;
        }
        // Past the last bound there is none, and the page says so.
        long beyond = CommandTotals.BOUNDS_MICROS.get(CommandTotals.BOUNDS_MICROS.size() - 1) + 1;
        return Doc.doc()
                .add("mean", totals.micros() / totals.timed())
                .add("p50", (long) requireNonNullElse(totals.boundMicros(0.5), beyond))
                .add("p99", (long) requireNonNullElse(totals.boundMicros(0.99), beyond))
                .build();
    }

    public Doc draw(Caller caller) {
        Predicate<Namespace> open = namespace -> Overview.isOpenTo(caller, namespace);
        Routers.Replies<History.Past> routers = pasts.get();
        Map<String, CommandTotals> commands = new TreeMap<>();
        routers.values()
                .flatMap(past -> past.recent().stream())
                .forEach(totals -> commands.merge(totals.command(), totals, CommandTotals::plus));
        return Doc.doc()
                .add("silent", Doc.strings(routers.silent()))
                .addArray(
                        "latency",
                        commands.values().stream()
                                .filter(totals -> totals.timed() > 0)
                                .sorted(Comparator.comparingLong(totals -> -totals.micros()))
                                .limit(ROWS)
                                .map(totals -> Doc.doc()
                                        .add("command", totals.command())
                                        .add("count", totals.timed())
                                        .add("failed", totals.failed())
                                        .addAll(latency(totals))
                                        .build())
                                .toList())
                .addArray(
                        "operations",
                        CurrentOperations.of(
                                        services,
                                        caller,
                                        new CurrentOperations.Options(true, false, false, true, false, false))
                                .stream()
                                .flatMap(entry -> operation(entry, open).stream())
                                .sorted(Comparator.comparingLong(
                                        shown -> -shown.getNumber("micros").longValue()))
                                .limit(ROWS)
                                .toList())
                .addArray(
                        "shapes",
                        shapes.get().stream()
                                .filter(costs -> open.test(costs.shape().namespace()))
                                .limit(ROWS)
                                .map(QueriesPage::shape)
                                .toList())
                .add(
                        "advice",
                        advice.get().map(found -> found.describe(open).build()).orElse(null));
    }

    /** Empty for a command that only waits for something new. */
    private static Optional<BsonDocument> operation(BsonDocument entry, Predicate<Namespace> open) {
        if (entry.getString("type").getValue().equals("idleSession")) {
            List<String> written = entry.getArray("locksHeld").stream()
                    .flatMap(part -> part.asDocument().getArray("namespaces").stream())
                    .map(name -> name.asString().getValue())
                    .distinct()
                    .filter(name -> isOpen(name, open))
                    .toList();
            return written.isEmpty()
                    ? Optional.empty()
                    : Optional.of(who(entry)
                            .add("ns", String.join(", ", written))
                            .add("micros", entry.getDocument("transaction").get("timeOpenMicros"))
                            .add("idle", true)
                            .add("kill", killSession(entry))
                            .build());
        }
        BsonDocument waiting = entry.getDocument("waitingFor", RawDocument.EMPTY);
        if (!entry.containsKey("opid")
                || new BsonString("data").equals(waiting.get("reason"))
                || !isOpen(entry.getString("ns").getValue(), open)) {
            return Optional.empty();
        }
        BsonDocument command = RawDocument.of(entry.getDocument("command")).unpack(field -> !ENVELOPE.contains(field));
        return Optional.of(who(entry)
                .add("ns", entry.get("ns"))
                .add("micros", entry.get("microsecs_running"))
                .add("command", text(command))
                .add("plan", entry.get("planSummary"))
                .add("reason", waiting.get("reason"))
                .add(
                        "heldBy",
                        waiting.get("heldBy") instanceof BsonDocument holder
                                ? who(holder).build()
                                : null)
                .add("kill", "db.killOp(" + entry.getNumber("opid").longValue() + ")")
                .build());
    }

    private static boolean isOpen(String namespace, Predicate<Namespace> open) {
        String[] names = namespace.split("\\.", 2);
        return open.test(new Namespace(names[0], names[1]));
    }

    private static Doc who(BsonDocument entry) {
        return Doc.doc()
                .add("appName", entry.get("appName"))
                .add("client", entry.get("client"))
                .add("router", entry.get("host"))
                .add(
                        "user",
                        entry.get("effectiveUsers") instanceof BsonArray users
                                ? users.get(0).asDocument().get("user")
                                : null);
    }

    private static String killSession(BsonDocument entry) {
        BsonDocument lsid = entry.getDocument("lsid");
        return "db.adminCommand({killSessions: [{id: UUID(\""
                + lsid.getBinary("id").asUuid() + "\"), uid: BinData(0, \""
                + Base64.getEncoder().encodeToString(lsid.getBinary("uid").getData()) + "\")}]})";
    }

    private static BsonDocument shape(ShapeCosts costs) {
        return Doc.doc()
                .add("ns", costs.shape().namespace().toString())
                .add("command", costs.shape().command())
                .add(
                        "shape",
                        text(RawDocument.of(costs.shape().document())
                                .unpack(field -> !field.equals("cmdNs") && !field.equals("command"))))
                .add("plan", costs.plan())
                .add("count", costs.count())
                .add("micros", costs.micros().sum())
                .add("examined", costs.examined())
                .add("returned", costs.returned().sum())
                .build();
    }

    private static String text(BsonDocument document) {
        String json = document.toJson();
        return json.length() <= SHOWN_CHARACTERS ? json : json.substring(0, SHOWN_CHARACTERS) + "...";
    }
}
