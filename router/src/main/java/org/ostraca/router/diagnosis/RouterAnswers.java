package org.ostraca.router.diagnosis;

import java.util.UUID;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.link.Done;
import org.ostraca.link.MessageTypes;
import org.ostraca.router.command.Services;

/** This router's answers to any router's questions. */
public final class RouterAnswers {
    private final Services services;
    private final History history;

    private RouterAnswers(Services services, History history) {
        this.services = services;
        this.history = history;
    }

    public static void give(Services services, History history) {
        RouterAnswers answers = new RouterAnswers(services, history);
        services.routers().answerWith(new MessageTypes(RouterRequest.class), (group, request) -> services.pool()
                .submit(() -> ((RouterRequest<?>) request).answer(answers)));
    }

    RouterRequest.Operations listOperations(RouterRequest.ListOperations request) {
        return new LocalOperations(services, request).list();
    }

    Done killOperation(RouterRequest.KillOperation request) {
        services.running().kill(request.id(), request.killer());
        return Done.DONE;
    }

    Done killSessions(RouterRequest.KillSessions request) {
        BiPredicate<@Nullable UUID, Access.@Nullable Name> chosen =
                request.sessions().test();
        services.running().list().stream()
                .filter(command -> command.id() != request.spared()
                        && chosen.test(
                                command.session(), nameOf(command.caller().user())))
                .forEach(services.running()::kill);
        services.cursors().list().stream()
                .filter(cursor -> chosen.test(
                        cursor.owner().session(), nameOf(cursor.owner().login())))
                .forEach(cursor -> services.cursors().kill(cursor.id()));
        services.cluster()
                .env()
                .await(Futures.all(services.transactions().listOpen().stream()
                        .filter(open -> chosen.test(
                                open.transaction().id().session(),
                                open.session().userName()))
                        .map(open -> open.transaction().abort())
                        .toList()));
        return Done.DONE;
    }

    private static Access.@Nullable Name nameOf(Access.@Nullable User user) {
        return user == null ? null : user.name();
    }

    RouterRequest.SessionUses listSessions(RouterRequest.ListSessions request) {
        BiPredicate<@Nullable UUID, Access.@Nullable Name> chosen =
                request.sessions().test();
        return new RouterRequest.SessionUses(services.sessions().list().stream()
                .filter(use -> chosen.test(use.session().key(), use.session().userName()))
                .toList());
    }

    RouterRequest.ShapeList listShapes() {
        return new RouterRequest.ShapeList(services.queryStats().list());
    }

    History.Past readHistory() {
        return history.read();
    }
}
