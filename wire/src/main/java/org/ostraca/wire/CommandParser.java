package org.ostraca.wire;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.BsonValidator;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;

/** Finds the command in a request. After any error from here the connection is still usable. */
final class CommandParser {
    private static final Set<String> HANDSHAKES = Set.of("hello", "isMaster", "ismaster");
    private static final String COMMAND_SUFFIX = ".$cmd";
    private static final int BODY_SECTION = 0;
    private static final int SEQUENCE_SECTION = 1;

    /** No command takes more than two. */
    private static final int MAX_SEQUENCES = 8;

    private CommandParser() {}

    static boolean isHandshake(String commandName) {
        return HANDSHAKES.contains(commandName);
    }

    static ClientCommand parse(Request request, ClientConnection connection) {
        if (request.isLegacy()) {
            return parseQuery(request.frame(), connection);
        }
        BsonDocument body = parseSections(request.frame(), request.sectionsEnd());
        BsonValue database = body.get("$db");
        if (database == null) {
            throw ErrorCode.IDL_FAILED_TO_PARSE.error("A command must name its database in the field '$db'");
        }
        if (!database.isString()) {
            throw ErrorCode.TYPE_MISMATCH.error("The field '$db' must be a string");
        }
        return new ClientCommand(connection, database.asString().getValue(), body, false);
    }

    private static BsonDocument parseSections(Frame frame, int end) {
        BsonDocument body = null;
        Map<String, BsonArray> sequences = new LinkedHashMap<>();
        int at = Frame.HEADER_BYTES + Integer.BYTES;
        while (at < end) {
            int kind = frame.bytes()[at++];
            if (kind == SEQUENCE_SECTION) {
                at = readSequence(frame, at, end, sequences);
            } else if (kind != BODY_SECTION) {
                throw ProtocolCode.UNKNOWN_SECTION.error("A section's kind must be 0 or 1, not " + kind);
            } else if (body != null) {
                throw ProtocolCode.SECOND_BODY.error("A message can have only one body section");
            } else {
                RawDocument document = document(frame, at, end);
                body = unpack(document);
                at += document.byteLength();
            }
        }
        if (body == null) {
            throw ProtocolCode.NO_BODY.error("The message has no body section");
        }
        for (Map.Entry<String, BsonArray> sequence : sequences.entrySet()) {
            if (body.put(sequence.getKey(), sequence.getValue()) != null) {
                throw ProtocolCode.SEQUENCE_REPEATS_FIELD.error(
                        "'" + sequence.getKey() + "' is both a field of the command and a document sequence");
            }
        }
        return body;
    }

    private static int readSequence(Frame frame, int start, int limit, Map<String, BsonArray> sequences) {
        int length = frame.int32(start);
        if (length < Integer.BYTES || length > limit - start) {
            throw Frame.truncated();
        }
        int end = start + length;
        int at = frame.afterText(start + Integer.BYTES, end);
        String name = frame.text(start + Integer.BYTES, at);
        BsonArray documents = new BsonArray();
        if (sequences.put(name, documents) != null) {
            throw ProtocolCode.REPEATED_SEQUENCE.error("The message has two document sequences named '" + name + "'");
        }
        if (sequences.size() > MAX_SEQUENCES) {
            throw ErrorCode.PROTOCOL_ERROR.error("A message can have at most " + MAX_SEQUENCES + " document sequences");
        }
        while (at < end) {
            if (documents.size() == BsonLimits.MAX_WRITE_BATCH_STATEMENTS) {
                throw ErrorCode.INVALID_LENGTH.error(
                        "'" + name + "' can hold at most " + BsonLimits.MAX_WRITE_BATCH_STATEMENTS + " documents");
            }
            RawDocument document = document(frame, at, end);
            documents.add(document);
            at += document.byteLength();
        }
        return end;
    }

    /** OP_QUERY holds flags, a namespace, numbers to skip and to return, and the query. */
    private static ClientCommand parseQuery(Frame frame, ClientConnection connection) {
        int namespaceStart = Frame.HEADER_BYTES + Integer.BYTES;
        int afterNamespace = frame.afterText(namespaceStart, frame.bytes().length);
        String namespace = frame.text(namespaceStart, afterNamespace);
        if (!namespace.endsWith(COMMAND_SUFFIX)) {
            throw ProtocolCode.LEGACY_QUERY.error("OP_QUERY cannot read collections; use a driver that sends OP_MSG");
        }
        BsonDocument body = unpack(document(frame, afterNamespace + 2 * Integer.BYTES, frame.bytes().length));
        if (body.get("$query") instanceof RawDocument wrapped) {
            body = unpack(wrapped);
        }
        if (!isHandshake(body.getFirstKey())) {
            throw ErrorCode.UNSUPPORTED_OP_QUERY_COMMAND.error(
                    "OP_QUERY is only for the handshake; send '" + body.getFirstKey() + "' as OP_MSG");
        }
        String database = namespace.substring(0, namespace.length() - COMMAND_SUFFIX.length());
        return new ClientCommand(connection, database, body, true);
    }

    private static RawDocument document(Frame frame, int start, int limit) {
        RawDocument document = BsonValidator.validate(frame.bytes(), start, limit);
        if (document.byteLength() > BsonLimits.MAX_COMMAND_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("A document of " + document.byteLength()
                    + " bytes is above the limit of " + BsonLimits.MAX_DOCUMENT_BYTES);
        }
        return document;
    }

    private static BsonDocument unpack(RawDocument command) {
        if (command.isEmpty()) {
            throw ErrorCode.COMMAND_NOT_FOUND.error("The command is empty; its first field must name it");
        }
        return BsonValidator.unpackCommand(command);
    }
}
