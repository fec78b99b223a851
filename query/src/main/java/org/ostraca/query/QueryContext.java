package org.ostraca.query;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.BsonDbPointer;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.DecodingMemory;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.PathSet;
import org.ostraca.script.Host;
import org.ostraca.script.Script;

/** What one command fixes for all of its filters and expressions. Immutable. */
public final class QueryContext {
    /** Stands in {@link #variables} for a variable that is defined but whose value is missing. */
    public static final BsonValue MISSING = new BsonDbPointer("$missing", new ObjectId(new byte[12]));

    /** Stands for a variable whose value is not known yet, so that what uses it can be validated but not run. */
    public static final BsonValue UNBOUND = new BsonDbPointer("$unbound", new ObjectId(new byte[12]));

    /** The number of threads bounds what smaller ones take. */
    private static final int LARGE_DOCUMENT_BYTES = 32 * 1024;

    private final Env env;
    private final Collation collation;
    private final BsonDocument variables;
    private final Runnable interruptCheck;
    private final Supplier<? extends List<? extends SearchIndex>> indexes;
    private final Workspace workspace;
    private final DecodingMemory decoding;
    private final Runnable onScript;

    private QueryContext(
            Env env,
            Collation collation,
            BsonDocument variables,
            Runnable interruptCheck,
            Supplier<? extends List<? extends SearchIndex>> indexes,
            Workspace workspace,
            DecodingMemory decoding,
            Runnable onScript) {
        this.onScript = onScript;
        this.env = env;
        this.collation = collation;
        this.variables = variables;
        this.interruptCheck = interruptCheck;
        this.indexes = indexes;
        this.workspace = workspace;
        this.decoding = decoding;
    }

    /** The variables are the evaluated {@code let} values, and system variables such as {@code NOW}. */
    public static QueryContext of(Env env, Collation collation, BsonDocument variables, Runnable interruptCheck) {
        return new QueryContext(
                env, collation, variables, interruptCheck, List::of, Workspace.UNSHARED, Workspace.UNSHARED, () -> {});
    }

    /** For parsing, and for evaluating what reads no clock and no random numbers. It has no time limit. */
    public static QueryContext forParsing(Collation collation, BsonDocument variables) {
        return of(SystemEnv.INSTANCE, collation, variables, () -> {});
    }

    /** Like {@link #forParsing}, with the simple collation and no variables. */
    public static QueryContext simple() {
        return forParsing(Collation.SIMPLE, RawDocument.EMPTY);
    }

    public Env env() {
        return env;
    }

    public Collation collation() {
        return collation;
    }

    public BsonDocument variables() {
        return variables;
    }

    /** Throws if the operation was killed, ran out of time or has to give up its memory. Long loops call it. */
    public void checkInterrupt() {
        interruptCheck.run();
        workspace.check();
    }

    /** To be called before these paths of a document are read. An array of tiny values takes ten times its bytes then. */
    public void examine(BsonDocument document, Supplier<PathSet> read) {
        if (document instanceof RawDocument raw && raw.byteLength() > LARGE_DOCUMENT_BYTES) {
            PathSet paths = read.get();
            decoding.examine(raw, paths.isAll() ? field -> true : Set.copyOf(paths.fields())::contains);
        }
    }

    /** A context with further variables, which hide those of the same name. */
    public QueryContext withVariables(BsonDocument more) {
        BsonDocument all = Values.shallowCopy(variables);
        all.putAll(more);
        return new QueryContext(env, collation, all, interruptCheck, indexes, workspace, decoding, onScript);
    }

    /** A context on a collection with these finished indexes, which give {@code $text} and {@code $geoNear} their fields. */
    public QueryContext withIndexes(Supplier<? extends List<? extends SearchIndex>> finished) {
        return new QueryContext(env, collation, variables, interruptCheck, finished, workspace, decoding, onScript);
    }

    /** A context whose operators reserve in this memory, and spill to its disk if it has one. */
    public QueryContext withWorkspace(Workspace shared) {
        return new QueryContext(env, collation, variables, interruptCheck, indexes, shared, shared, onScript);
    }

    /** A context that makes room elsewhere for the documents that it {@link #examine}s. */
    public QueryContext withDecoding(DecodingMemory memory) {
        return new QueryContext(env, collation, variables, interruptCheck, indexes, workspace, memory, onScript);
    }

    /** A context that also does this for each script that is parsed in it. It throws to refuse the script. */
    public QueryContext whenScripted(Runnable action) {
        return new QueryContext(env, collation, variables, interruptCheck, indexes, workspace, decoding, () -> {
            onScript.run();
            action.run();
        });
    }

    /** The script with this source, which is a string or code. It is compiled only when it runs. */
    public Script script(BsonValue source) {
        onScript.run();
        return new Script(
                source.isString()
                        ? source.asString().getValue()
                        : source.asJavaScript().getCode(),
                false);
    }

    public Host scriptHost() {
        return new Host(env, workspace, this::checkInterrupt, null);
    }

    public Workspace workspace() {
        return workspace;
    }

    public List<? extends SearchIndex> indexes() {
        return indexes.get();
    }
}
