package org.ostraca.router.command;

import java.util.Set;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.router.option.Arguments;

/** Which commands take {@code txnNumber}, {@code autocommit} and {@code startTransaction}, and in which combinations. */
final class SessionRules {
    private static final Coded NUMBER_WITHOUT_USE = () -> 50768;
    private static final Set<String> INTERNAL_DATABASES = Set.of("admin", "config", "local");

    private SessionRules() {}

    static void check(Command command, String database, Arguments arguments) {
        require(!arguments.has("txnNumber") || arguments.has("lsid"), "txnNumber needs a session (lsid)");
        require(
                !arguments.has("startTransaction")
                        || (arguments.flag("startTransaction") && arguments.has("autocommit")),
                "A transaction begins with startTransaction: true and autocommit: false");
        if (!arguments.has("autocommit")) {
            if (arguments.has("txnNumber") && arguments.number("stmtId", 0) != 0) {
                throw ErrorCode.NOT_IMPLEMENTED.error(
                        "The statements of a retryable write count from 0: leave out stmtId");
            }
            if (arguments.has("txnNumber") && !command.has(Command.Trait.RETRYABLE)) {
                throw NUMBER_WITHOUT_USE.error(
                        "txnNumber is for a retryable write, or with autocommit: false for a transaction");
            }
            require(!command.has(Command.Trait.ENDS_TRANSACTION), command.name() + " must be sent in a transaction");
            return;
        }
        require(
                !arguments.flag("autocommit") && arguments.has("txnNumber"),
                "A command in a transaction has autocommit: false and a txnNumber");
        boolean allowed = command.has(Command.Trait.TRANSACTION)
                ? command.has(Command.Trait.ADMIN) || !INTERNAL_DATABASES.contains(database)
                : !arguments.has("startTransaction")
                        && (command.has(Command.Trait.FOLLOWS_TRANSACTION)
                                || command.has(Command.Trait.ENDS_TRANSACTION));
        if (!allowed) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    command.name() + " on the database '" + database + "' cannot run at this point of a transaction");
        }
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw ErrorCode.INVALID_OPTIONS.error(message);
        }
    }
}
