package org.ostraca.router.command;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.function.IntConsumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.security.Security;
import org.ostraca.wire.ClientCommand;

/** Puts the commands that change definitions, users or settings into the audit log, also when they are refused. */
final class AuditedCommands {
    /** Of the commands that take a write concern, these change only documents. */
    private static final Set<String> OF_DOCUMENTS = Set.of("commitTransaction", "abortTransaction", "explain");

    private static final Set<String> OF_SETTINGS = Set.of(
            "setParameter",
            "setQuerySettings",
            "removeQuerySettings",
            "planCacheSetFilter",
            "planCacheClearFilters",
            "rotateCertificates",
            "killOp",
            "killSessions",
            "killAllSessions",
            "logout");
    private static final Set<String> SECRET = Set.of("pwd", "credentials");
    private static final Set<String> ROUTINE = Set.of("lsid", "$clusterTime", "$readPreference", "txnNumber");
    private static final int MAX_FIELD_BYTES = 16 * 1024;

    private AuditedCommands() {}

    /** Returns what takes the result, or null if the command is not audited. */
    static @Nullable IntConsumer begin(Services services, ClientCommand request) {
        Security security = services.security();
        Command command = security.audit().isOn() && !request.body().isEmpty()
                ? services.commands().get(request.body().getFirstKey())
                : null;
        if (command == null || !isAudited(command, request.body())) {
            return null;
        }
        boolean stranger = security.isStranger(request.connection());
        Access.User user = security.callerOf(request.connection()).user();
        BsonDocument details = shown(request.body());
        return result -> {
            // Strangers must not fill the disk.
            if (!stranger || (result == 0 && !command.requirement().isOpen())) {
                security.audit()
                        .record(
                                command.name(),
                                request.connection().remoteAddress(),
                                user == null ? null : user.name(),
                                details,
                                result);
            }
        };
    }

    private static boolean isAudited(Command command, BsonDocument body) {
        if (command.name().equals("aggregate")) {
            return outOf(body) != null;
        }
        return OF_SETTINGS.contains(command.name())
                || (command.has(Command.Trait.WRITE_CONCERN)
                        && !command.has(Command.Trait.RETRYABLE)
                        && !OF_DOCUMENTS.contains(command.name()));
    }

    private static @Nullable BsonValue outOf(BsonDocument aggregate) {
        return aggregate.get("pipeline") instanceof BsonArray stages
                        && !stages.isEmpty()
                        && stages.get(stages.size() - 1) instanceof BsonDocument last
                ? last.get("$out")
                : null;
    }

    private static BsonDocument shown(BsonDocument body) {
        BsonDocument shown = new BsonDocument();
        body.forEach((name, value) -> {
            if (name.equals("pipeline") && outOf(body) != null) {
                shown.put("$out", requireNonNull(outOf(body)));
            } else if (!ROUTINE.contains(name)) {
                shown.put(
                        name,
                        SECRET.contains(name)
                                ? new BsonString("(secret)")
                                : RawDocument.of(new BsonDocument(name, value)).byteLength() > MAX_FIELD_BYTES
                                        ? new BsonString("(too long)")
                                        : value);
            }
        });
        return shown;
    }
}
