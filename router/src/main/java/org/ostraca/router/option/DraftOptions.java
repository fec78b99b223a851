package org.ostraca.router.option;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Job;

/** Reads {@code commitDrafts: {draft: "name", ...}}. */
public final class DraftOptions {
    private DraftOptions() {}

    public static List<Job.Renaming> renamings(String database, Arguments arguments) {
        List<Job.Renaming> renamings = new ArrayList<>();
        arguments.documentOrEmpty("commitDrafts").forEach((draft, to) -> {
            if (!(to instanceof BsonString name)) {
                throw ErrorCode.TYPE_MISMATCH.error("commitDrafts takes a new name for each draft, as a string");
            }
            renamings.add(new Job.Renaming(Namespace.of(database, draft), Namespace.of(database, name.getValue())));
        });
        if (renamings.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("commitDrafts takes at least one draft");
        }
        return renamings;
    }
}
