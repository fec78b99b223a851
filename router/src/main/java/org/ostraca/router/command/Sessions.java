package org.ostraca.router.command;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.ostraca.base.env.Env;
import org.ostraca.router.security.Session;

/** The sessions that have used this router lately. They are noted only to be listed, so it may forget any of them. */
public final class Sessions {
    private static final long KEPT_MILLIS = TimeUnit.MINUTES.toMillis(30);
    private static final int MAX_SESSIONS = 20_000;

    private final Env env;
    private final Map<Session, AtomicLong> lastUses = new ConcurrentHashMap<>();

    public record Use(Session session, long millis) {}

    public Sessions(Env env) {
        this.env = env;
    }

    public void use(Session session) {
        AtomicLong last = lastUses.get(session);
        if (last != null) {
            last.lazySet(env.hostMillis());
            return;
        }
        if (lastUses.size() >= MAX_SESSIONS) {
            list().stream()
                    .sorted(Comparator.comparingLong(Use::millis))
                    .limit(MAX_SESSIONS / 2)
                    .forEach(old -> end(old.session));
        }
        lastUses.put(session, new AtomicLong(env.hostMillis()));
    }

    public void end(Session session) {
        lastUses.remove(session);
    }

    public void forgetOld() {
        lastUses.values().removeIf(last -> env.hostMillis() - last.get() > KEPT_MILLIS);
    }

    public List<Use> list() {
        return lastUses.entrySet().stream()
                .map(entry -> new Use(entry.getKey(), entry.getValue().get()))
                .toList();
    }
}
