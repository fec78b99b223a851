package org.ostraca.router.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;

/** A row of the command table. */
public record Command(String name, Requirement requirement, Fields fields, Set<Trait> traits, Handler handler) {

    /** Reads the checked request, calls a service and shapes the reply's own fields. */
    public interface Handler {
        CompletableFuture<BsonDocument> run(Invocation invocation);
    }

    public enum Trait {
        /** Runs only against the admin database. */
        ADMIN,
        /** Takes a {@code txnNumber}, and then applies once however often it is sent. */
        RETRYABLE,
        /** Can read one snapshot of all shards. */
        SNAPSHOT,
        /** Takes the read concern levels other than "local" and "snapshot". */
        READ_CONCERN,
        WRITE_CONCERN,
        /** May run in a transaction, and begin one. */
        TRANSACTION,
        /** May run in a transaction that has begun. */
        FOLLOWS_TRANSACTION,
        /** Commits or aborts a transaction, which this router need not know. */
        ENDS_TRANSACTION,
        /** Goes through the documents, and may quote the one at which it fails. */
        QUOTES_DOCUMENTS
    }

    public static Command of(String name, Requirement requirement, Handler handler, Field... own) {
        return new Command(
                name, requirement, GenericOptions.FIELDS.and(Field.any(name)).and(own), Set.of(), handler);
    }

    /** A command that answers at once from what the router knows. */
    public static Command immediate(
            String name, Requirement requirement, Function<Invocation, Doc> handler, Field... own) {
        return of(
                name,
                requirement,
                invocation -> completedFuture(handler.apply(invocation).build()),
                own);
    }

    /** A command whose handler blocks, and so runs on the pool. */
    public static Command pooled(
            String name, Requirement requirement, Function<Invocation, Doc> handler, Field... own) {
        return of(
                name,
                requirement,
                invocation -> invocation.services().pool().submit(() -> handler.apply(invocation)
                        .build()),
                own);
    }

    /** A command that changes definitions. */
    public static Command ddl(String name, Requirement requirement, Handler handler, Field... own) {
        return of(name, requirement, handler, own).with(Trait.WRITE_CONCERN);
    }

    public Command with(Trait... more) {
        return new Command(
                name,
                requirement,
                fields,
                Stream.concat(traits.stream(), Stream.of(more)).collect(Collectors.toSet()),
                handler);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public Command withAnyOtherField() {
        return new Command(name, requirement, fields.andAnyOther(), traits, handler);
    }

    /** The same command under another spelling. */
    public Command alias(String other) {
        return new Command(other, requirement, fields.and(Field.any(other)), traits, handler);
    }
}
