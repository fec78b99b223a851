package org.ostraca.tools.client;

import com.mongodb.MongoCommandException;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;

/** Makes procedures and triggers as another cluster listed them. */
public final class ScriptCopy {
    private ScriptCopy() {}

    /** The command that makes a trigger as {@code listTriggers} showed it. */
    public static Doc createTrigger(Namespace collection, BsonDocument trigger) {
        return Doc.doc()
                .add("createTrigger", trigger.get("name"))
                .add("collection", collection.collection())
                .add("when", trigger.get("when"))
                .add("on", trigger.get("on"))
                .add("body", trigger.get("body"))
                .add("replace", true);
    }

    /**
     * Returns those that the cluster had already, and keeps.
     *
     * @param procedures as {@code listProcedures} showed them, with their {@code db}
     */
    public static List<String> makeProcedures(Commands cluster, List<BsonDocument> procedures, boolean replace) {
        List<String> kept = new ArrayList<>();
        for (BsonDocument procedure : procedures) {
            String database = procedure.getString("db").getValue();
            try {
                cluster.run(
                        database,
                        Doc.doc()
                                .add("createProcedure", procedure.get("name"))
                                .add("body", procedure.get("body"))
                                .add("replace", replace));
            } catch (MongoCommandException e) {
                if (e.getCode() != ErrorCode.NAMESPACE_EXISTS.code()) {
                    throw e;
                }
                kept.add("procedure " + database + "."
                        + procedure.getString("name").getValue());
            }
        }
        return kept;
    }
}
