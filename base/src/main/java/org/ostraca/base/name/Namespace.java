package org.ostraca.base.name;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** A collection's full name. */
public record Namespace(String database, String collection) {
    private static final String OUTPUT = "tmp.agg_out.";

    public static final String VIEWS = "system.views";

    /** Has no documents. Its definition holds its database's procedures, and it is sharded so that every shard has that. */
    public static final String PROCEDURES = "system.procedures";

    private static final int MAX_DATABASE_BYTES = 63;
    private static final int MAX_BYTES = 255;
    private static final String NOT_IN_DATABASE_NAMES = "/\\. \"\0";

    /** Dumps of MongoDB can hold these. Here they are collections like any other. */
    private static final Set<String> SYSTEM_COLLECTIONS =
            Set.of("system.js", "system.profile", "system.users", VIEWS, PROCEDURES);

    private static final String BUCKETS = "system.buckets.";
    private static final String DRAFTS = "system.draft.";
    private static final Pattern DRAFT = Pattern.compile("system\\.draft\\.[0-9a-f-]{36}\\.\\d{1,10}");

    public static Namespace draft(String database, UUID maker, int number) {
        return new Namespace(database, DRAFTS + maker + "." + number);
    }

    public static Namespace parse(String name) {
        int dot = name.indexOf('.');
        if (dot < 0) {
            throw ErrorCode.INVALID_NAMESPACE.error("'" + name + "' is not a namespace: write database.collection");
        }
        return of(name.substring(0, dot), name.substring(dot + 1));
    }

    /** A name that may be read from. */
    public static Namespace of(String database, String collection) {
        checkDatabase(database);
        if (collection.isEmpty() || collection.startsWith(".") || collection.indexOf(0) >= 0) {
            throw ErrorCode.INVALID_NAMESPACE.error("'" + collection
                    + "' is not a collection name: it cannot be empty, start with '.' or contain a null byte");
        }
        return new Namespace(database, collection);
    }

    public static void checkDatabase(String database) {
        boolean valid = !database.isEmpty() && database.getBytes(UTF_8).length <= MAX_DATABASE_BYTES;
        for (int i = 0; valid && i < database.length(); i++) {
            valid = NOT_IN_DATABASE_NAMES.indexOf(database.charAt(i)) < 0;
        }
        if (!valid) {
            throw ErrorCode.INVALID_NAMESPACE.error("'" + database + "' is not a database name: use 1 to "
                    + MAX_DATABASE_BYTES + " bytes without spaces, quotes, dots or slashes");
        }
    }

    /** Throws unless a collection can be created under this name. */
    public void checkCreatable() {
        if (database.contains("$") || collection.contains("$")) {
            throw ErrorCode.INVALID_NAMESPACE.error("The name '" + this + "' cannot contain '$'");
        }
        if (toString().getBytes(UTF_8).length > MAX_BYTES) {
            throw ErrorCode.INVALID_NAMESPACE.error("The name '" + this + "' is longer than " + MAX_BYTES + " bytes");
        }
        if (collection.startsWith("system.") && !SYSTEM_COLLECTIONS.contains(collection) && !isDraft()) {
            throw ErrorCode.INVALID_NAMESPACE.error("Names that start with 'system.' are reserved: " + this);
        }
        if (isConfig() || database.equals("local")) {
            throw ErrorCode.ILLEGAL_OPERATION.error("The database '" + database + "' is read-only");
        }
    }

    /** Throws unless a client may put documents under this name. */
    public void checkWritable() {
        checkCreatable();
        checkNotProcedures();
        if (listsViews()) {
            throw ErrorCode.INVALID_NAMESPACE.error(this + " is read-only: use createView, collMod and drop");
        }
    }

    /** Where MongoDB's tools look for the measurements of the time series with this name. */
    public Namespace buckets() {
        return new Namespace(database, BUCKETS + collection);
    }

    public boolean showsBuckets() {
        return collection.startsWith(BUCKETS);
    }

    /** The time series whose buckets it shows, or else itself. */
    public Namespace backing() {
        return showsBuckets() ? new Namespace(database, collection.substring(BUCKETS.length())) : this;
    }

    public boolean holdsProcedures() {
        return collection.equals(PROCEDURES);
    }

    public void checkNotProcedures() {
        if (holdsProcedures()) {
            throw ErrorCode.INVALID_NAMESPACE.error(this + " is read-only: use createProcedure and dropProcedure");
        }
    }

    public OstracaException notFound() {
        return ErrorCode.NAMESPACE_NOT_FOUND.error("ns does not exist: " + this + " (ns not found)");
    }

    /** Whether it is the read-only collection that shows its database's views. */
    public boolean listsViews() {
        return collection.equals(VIEWS);
    }

    /** Whether it is one that a restore fills. Whatever has such a name is provisional. */
    public boolean isDraft() {
        return collection.startsWith(DRAFTS) && DRAFT.matcher(collection).matches();
    }

    /** Whether both are drafts of one restore, in whichever databases. */
    public boolean hasMakerOf(Namespace other) {
        return isDraft() && other.collection.startsWith(collection.substring(0, collection.lastIndexOf('.') + 1));
    }

    /** Whether it stands for its whole database, as that of {@code {aggregate: 1}} does. */
    public boolean namesNoCollection() {
        return collection.isEmpty() || collection.startsWith("$cmd");
    }

    /** Whether it lies in the database that shows the catalog. */
    public boolean isConfig() {
        return database.equals("config");
    }

    @Override
    public String toString() {
        return database + "." + collection;
    }

    /** The collection that an {@code $out} fills, before it takes its target's name. */
    public static Namespace output(String database, UUID id) {
        return new Namespace(database, OUTPUT + id);
    }

    public boolean isOutput() {
        return collection.startsWith(OUTPUT);
    }
}
