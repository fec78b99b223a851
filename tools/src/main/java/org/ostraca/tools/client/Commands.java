package org.ostraca.tools.client;

import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;

/** Runs commands on a cluster. */
public interface Commands {
    BsonDocument run(String database, Doc command);
}
