package org.ostraca.router.command;

import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;

/** Keeps the values of documents from those who may manage a collection, but not {@code find} in it. */
public final class StoredValues {

    /** Of a duplicate key, in a new index or an old one; an invalid shard key; and values that are no geometry. */
    private static final Set<Integer> QUOTING_CODES = Set.of(11000, 359, 61, 16755, 16804);

    private StoredValues() {}

    /** Whether the viewer may find in all that a command reaches. */
    public static boolean areOpenTo(Caller viewer, Invocation command) {
        if (viewer.unrestricted() || command.command().requirement().isOpen()) {
            return true;
        }
        return command.caller().user() != null && areOpenTo(viewer, command.needs());
    }

    /** The same for what these privileges reach. */
    public static boolean areOpenTo(Caller viewer, List<Need> needs) {
        return needs.stream()
                .map(Need::resource)
                .filter(resource -> resource.kind() == Access.Resource.Kind.DATA)
                .allMatch(resource -> viewer.may(new Need("find", resource)));
    }

    /** The same command, whose errors quote a document only to those who may find it. */
    public static Command screened(Command command) {
        if (!command.has(Command.Trait.QUOTES_DOCUMENTS)) {
            return command;
        }
        return new Command(
                command.name(),
                command.requirement(),
                command.fields(),
                command.traits(),
                invocation -> Futures.attempt(() -> command.handler().run(invocation))
                        .exceptionally(failure -> {
                            throw screen(OstracaException.from(failure), invocation);
                        }));
    }

    private static OstracaException screen(OstracaException error, Invocation invocation) {
        if (!QUOTING_CODES.contains(error.code()) || areOpenTo(invocation.caller(), invocation)) {
            return error;
        }
        return new OstracaException(
                error.code(),
                error.toDocument().getString("codeName").getValue(),
                "A document does not fit the key, and nothing was changed. A user who may find in the collection is told which",
                new BsonDocument());
    }
}
