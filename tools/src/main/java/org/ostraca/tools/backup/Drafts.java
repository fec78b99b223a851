package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/** The hidden collections that one restore fills. If it dies, the cluster stops hearing of them and drops them. */
final class Drafts implements AutoCloseable {
    private static final long KEEP_SECONDS = 2;

    private final Connection cluster;
    private final UUID maker = UUID.randomUUID();

    /** By their real names. */
    private final Map<Namespace, Namespace> drafts = new LinkedHashMap<>();

    /** Newest first, which puts a global index before its source. */
    private final Deque<Namespace> uncommitted = new ArrayDeque<>();

    private final ScheduledExecutorService keeper = Executors.newSingleThreadScheduledExecutor();

    Drafts(Connection cluster) {
        this.cluster = cluster;
        Namespace any = Namespace.draft("admin", maker, 0);
        keeper.scheduleWithFixedDelay(() -> tell(any, "keepDrafts"), KEEP_SECONDS, KEEP_SECONDS, TimeUnit.SECONDS);
    }

    /** Chooses the name of a draft that is about to be created. */
    Namespace add(Namespace name) {
        Namespace draft = Namespace.draft(name.database(), maker, drafts.size());
        drafts.put(name, draft);
        uncommitted.push(draft);
        return draft;
    }

    Namespace of(Namespace name) {
        return requireNonNull(drafts.get(name));
    }

    /** An error's message, with each draft under its real name. */
    String translate(String message) {
        String translated = message;
        for (Map.Entry<Namespace, Namespace> each : drafts.entrySet()) {
            translated = translated.replaceAll(
                    Pattern.quote(each.getValue().collection()) + "\\b",
                    Matcher.quoteReplacement(each.getKey().collection()));
        }
        return translated;
    }

    /** Gives one database's drafts their real names, all or none. */
    void commit(String database, boolean drop) {
        Doc names = Doc.doc();
        drafts.forEach((name, draft) -> {
            if (name.database().equals(database)) {
                names.add(draft.collection(), name.collection());
            }
        });
        cluster.run(database, Doc.doc().add("commitDrafts", names).add("dropTargets", drop));
        uncommitted.removeIf(draft -> draft.database().equals(database));
    }

    /** Returns false if it failed, which whatever the restore does next will report. */
    private boolean tell(Namespace draft, String command) {
        try {
            cluster.runWithoutSession(draft.database(), Doc.doc().add(command, draft.collection()));
            return true;
        } catch (MongoException e) {
            return false;
        }
    }

    /** What it cannot drop, the cluster will. */
    @Override
    public void close() {
        keeper.shutdownNow();
        for (Namespace draft : uncommitted) {
            if (!tell(draft, "drop")) {
                return;
            }
        }
    }
}
