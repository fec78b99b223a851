package org.ostraca.base.bson;

/** The sizes that MongoDB allows, which drivers and tools rely on. */
public final class BsonLimits {
    public static final int MAX_DOCUMENT_BYTES = 16 * 1024 * 1024;

    /** A command may wrap a document of the largest size. */
    public static final int MAX_COMMAND_BYTES = MAX_DOCUMENT_BYTES + 16 * 1024;

    public static final int MAX_MESSAGE_BYTES = 48_000_000;
    public static final int MAX_WRITE_BATCH_STATEMENTS = 100_000;

    /** Levels of nesting in anything that a client sends. */
    public static final int MAX_DEPTH = 200;

    /** Levels of nesting in a stored document, lower so that commands and replies can wrap it. */
    public static final int MAX_STORED_DEPTH = 180;

    private BsonLimits() {}
}
