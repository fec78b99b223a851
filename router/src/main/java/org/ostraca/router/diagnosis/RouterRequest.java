package org.ostraca.router.diagnosis;

import java.util.List;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.link.Done;
import org.ostraca.link.Request;
import org.ostraca.router.command.Sessions;
import org.ostraca.router.security.Caller;
import org.ostraca.router.shape.ShapeCosts;

/** What one router asks all of them. */
public sealed interface RouterRequest<R extends Record> extends Request<R> {
    R answer(RouterAnswers router);

    /** Asks what the viewer may see of the commands, transactions, cursors and connections. */
    record ListOperations(
            Caller viewer, boolean allUsers, boolean idleConnections, boolean idleCursors, boolean truncated)
            implements RouterRequest<Operations> {
        @Override
        public Operations answer(RouterAnswers router) {
            return router.listOperations(this);
        }
    }

    record Operations(List<Entry> entries, List<Holder> transactions) {}

    /** An entry of {@code currentOp}, and the id under which shards work for it, or zero. */
    record Entry(RawDocument report, long operation) {}

    /** An open transaction, which is idle between its commands. */
    record Holder(TransactionId id, RawDocument report, boolean idle) {}

    /** An unknown id is one that has ended, or runs elsewhere. */
    record KillOperation(Caller killer, long id) implements RouterRequest<Done> {
        @Override
        public Done answer(RouterAnswers router) {
            return router.killOperation(this);
        }
    }

    /** Ends their cursors, transactions and commands, but for the one that asks. */
    record KillSessions(SessionChoice sessions, long spared) implements RouterRequest<Done> {
        @Override
        public Done answer(RouterAnswers router) {
            return router.killSessions(this);
        }
    }

    /** Asks when they were last used. */
    record ListSessions(SessionChoice sessions) implements RouterRequest<SessionUses> {
        @Override
        public SessionUses answer(RouterAnswers router) {
            return router.listSessions(this);
        }
    }

    record SessionUses(List<Sessions.Use> uses) {}

    /** Asks what each shape of query has cost. */
    record ListShapes() implements RouterRequest<ShapeList> {
        @Override
        public ShapeList answer(RouterAnswers router) {
            return router.listShapes();
        }
    }

    record ShapeList(List<ShapeCosts> shapes) {}

    /** Asks for the traffic of the last hour. */
    record ReadHistory() implements RouterRequest<History.Past> {
        @Override
        public History.Past answer(RouterAnswers router) {
            return router.readHistory();
        }
    }
}
