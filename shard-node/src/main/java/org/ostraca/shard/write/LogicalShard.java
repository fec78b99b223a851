package org.ostraca.shard.write;

import java.util.List;
import java.util.function.BiPredicate;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.query.QueryContext;
import org.ostraca.script.Host;
import org.ostraca.script.Limits;
import org.ostraca.script.Script;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.Reading;

/**
 * All that a procedure or a trigger can reach.
 *
 * @param reading of the collection that names the logical shard, which lends the script its memory and its time limit
 * @param statement the id of the client's statement
 */
record LogicalShard(ScriptSession session, Reading reading, Token token, int statement) {

    /** That of the document or the call in a request with one statement. Null if it has more, or none that is valid. */
    static @Nullable Token tokenOf(WriteRequest.Write request, AppliedState state) {
        LocalCollection collection = state.collection(request.collection());
        if (request.statements().size() > 1
                || collection == null
                || collection.definition().version() != request.version()) {
            return null;
        }
        Statement statement = request.statements().get(0);
        Placement placement = collection.definition().placement();
        try {
            return statement instanceof Statement.Modify modify
                    ? modify.reach().scope().onlyToken()
                    : statement instanceof Statement.Insert insert
                            ? placement.tokenOf(insert.document())
                            : statement instanceof Statement.Call call ? call.tokenIn(placement) : null;
        } catch (OstracaException noValidKey) {
            // The writer reports it.
            return null;
        }
    }

    CollectionDefinition anchor() {
        return reading.collection().definition();
    }

    Routine procedure(String name) {
        String database = anchor().namespace().database();
        return session.collection(new Namespace(database, Namespace.PROCEDURES)).stream()
                .flatMap(holder -> holder.definition().routines().stream())
                .filter(routine -> routine.name().equals(name))
                .findFirst()
                .orElseThrow(() -> ErrorCode.NO_SUCH_KEY.error("There is no procedure '" + name + "' in " + database));
    }

    /** The test says which actions it may take. */
    BsonValue call(
            Routine routine,
            List<? extends BsonValue> arguments,
            WriteRequest.Author author,
            BiPredicate<String, Access.Resource> allowed) {
        QueryContext context = reading.query().context();
        Deadline age = new Deadline(context.env(), 0);
        Host.Database database = (collection, method, given) -> {
            try {
                return new ScriptCollection(
                                this,
                                collection(collection),
                                author,
                                allowed,
                                Math.max(1, Limits.MILLIS - age.elapsedMillis()))
                        .call(method, given);
            } catch (OstracaException e) {
                throw session.survives(e) ? new Host.Refusal(e) : e;
            }
        };
        try {
            return new Script(routine.body(), true)
                    .call(
                            new Host(context.env(), context.workspace(), context::checkInterrupt, database),
                            arguments,
                            RawDocument.EMPTY);
        } catch (OstracaException e) {
            throw e.is(ErrorCode.JS_INTERPRETER_FAILURE)
                    ? ErrorCode.JS_INTERPRETER_FAILURE.error((routine.when() == null ? "Procedure '" : "Trigger '")
                            + routine.name() + "': " + e.getMessage())
                    : e;
        }
    }

    private LocalCollection collection(String name) {
        Namespace namespace = Namespace.of(anchor().namespace().database(), name);
        if (namespace.equals(anchor().namespace())) {
            return reading.collection();
        }
        return session.collection(namespace)
                .filter(other -> !name.startsWith("system.") && liesWith(other.definition()))
                .orElseThrow(() -> ErrorCode.INVALID_OPTIONS.error(
                        namespace + " does not exist, or is outside the logical shard: a script can use "
                                + anchor().namespace().collection()
                                + ", and the collections whose hashed shard keys have the same form"));
    }

    /** Whether equal values of their keys have one token, on one shard. A global index follows its source late. */
    private boolean liesWith(CollectionDefinition other) {
        return anchor().placement() instanceof ShardKey own
                && other.placement() instanceof ShardKey key
                && other.globalIndex() == null
                && other.kind().hasIdIndex()
                && !own.isRanged()
                && !key.isRanged()
                && own.paths().size() == key.paths().size()
                && own.hierarchical() == key.hierarchical();
    }
}
