package org.ostraca.router.security;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.routing.Cluster;

/** This router's copy of the users and roles. While the catalog answers, it is at most a second behind. */
public final class Directory {
    private static final long REFRESH_AFTER_MILLIS = 500;
    private static final long MAX_AGE_MILLIS = 1_000;

    /** A catalog that is slower than this has no leader, and clients go on under what is known. */
    private static final long PATIENCE_MILLIS = 2_000;

    private static final int MAX_TRIES = 100;

    private final Cluster cluster;
    private final Deadline age;
    private volatile Known known = new Known(Access.NONE, new ConcurrentHashMap<>());
    private volatile boolean loaded;
    private volatile boolean unanswered;
    private CompletableFuture<Known> refreshing = completedFuture(known);

    /** One version of the users and roles, with the privileges that have been worked out from it. */
    public record Known(Access access, Map<UUID, Caller> callers) {
        Caller caller(@Nullable UUID id) {
            return id == null
                    ? Caller.ANONYMOUS
                    : callers.computeIfAbsent(id, first -> access.users().stream()
                            .filter(user -> user.id().equals(id))
                            .findFirst()
                            .map(user -> new Caller(user, Roles.privileges(access, user.roles()), false))
                            .orElse(Caller.ANONYMOUS));
        }
    }

    Directory(Cluster cluster) {
        this.cluster = cluster;
        age = new Deadline(cluster.env(), 0);
    }

    Known known() {
        return known;
    }

    /** As the catalog has them now. */
    public CompletableFuture<Known> current() {
        return cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.ReadAccess(known.access.version()))
                .thenApply(update -> learn(update.access()));
    }

    /** The same, or the last that was seen if the catalog does not answer. */
    public CompletableFuture<Known> fresh() {
        return loaded
                ? cluster.env().completeOnTimeout(current().exceptionally(failure -> known), known, PATIENCE_MILLIS)
                : current();
    }

    /** At once while it is in steady use. */
    CompletableFuture<Known> recent() {
        long millis = age.elapsedMillis();
        if (loaded && millis < REFRESH_AFTER_MILLIS) {
            return completedFuture(known);
        }
        CompletableFuture<Known> refreshed = refresh();
        return loaded && (millis < MAX_AGE_MILLIS || unanswered) ? completedFuture(known) : refreshed;
    }

    private synchronized CompletableFuture<Known> refresh() {
        if (refreshing.isDone()) { // An answer starts the age anew, so one that is still old got none.
            refreshing =
                    fresh().whenComplete((seen, failure) -> unanswered = age.elapsedMillis() >= REFRESH_AFTER_MILLIS);
        }
        return refreshing;
    }

    private synchronized Known learn(@Nullable Access access) {
        if (access != null && Timestamps.isAfter(access.version(), known.access.version())) {
            known = new Known(access, new ConcurrentHashMap<>());
        }
        loaded = true;
        unanswered = false;
        age.restart(0);
        return known;
    }

    /** Makes a change that is decided on the users and roles as they are when it takes effect. It blocks. */
    public void change(Function<Access, Access.Change> decision) {
        for (int tries = 1; ; tries++) {
            Access access = cluster.env().await(current()).access;
            Access.Change change = decision.apply(access);
            Roles.check(access.after(0, change), change);
            try {
                cluster.env().await(cluster.change(new Ddl.ChangeAccess(access.version(), change)));
                cluster.env().await(current());
                return;
            } catch (OstracaException e) {
                if (!e.is(ErrorCode.WRITE_CONFLICT) || tries == MAX_TRIES) {
                    throw e;
                }
            }
        }
    }
}
