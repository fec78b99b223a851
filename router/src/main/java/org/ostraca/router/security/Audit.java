package org.ostraca.router.security;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;

/** The audit log: one line of JSON for each event, which says who did what from where, and how it ended. */
public final class Audit {
    private final Env env;
    private volatile @Nullable Consumer<String> lines;

    Audit(Env env) {
        this.env = env;
    }

    /** Null turns it off. */
    public void writeTo(@Nullable Consumer<String> sink) {
        lines = sink;
    }

    public boolean isOn() {
        return lines != null;
    }

    /** The result is an error's code, or zero. */
    public void record(
            String event, InetSocketAddress client, Access.@Nullable Name user, BsonDocument details, int result) {
        Consumer<String> sink = lines;
        if (sink != null) {
            sink.accept(Doc.doc()
                    .add("atype", event)
                    .add("ts", new BsonDateTime(env.millis()))
                    .add(
                            "remote",
                            Doc.doc()
                                    .add("ip", client.getAddress().getHostAddress())
                                    .add("port", client.getPort()))
                    .add("users", AccessDocuments.show("user", user == null ? List.of() : List.of(user)))
                    .add("param", details)
                    .add("result", result)
                    .build()
                    .toJson());
        }
    }

    void recordLogin(InetSocketAddress client, Access.Name name, String mechanism, boolean right) {
        record(
                "authenticate",
                client,
                right ? name : null,
                AccessDocuments.show("user", name).add("mechanism", mechanism).build(),
                right ? 0 : ErrorCode.AUTHENTICATION_FAILED.code());
    }
}
