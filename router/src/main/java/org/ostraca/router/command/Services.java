package org.ostraca.router.command;

import java.util.Map;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.router.read.Reads;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Security;
import org.ostraca.router.shape.QueryStats;

/** What handlers work with. */
public record Services(
        Map<String, Command> commands,
        Cluster cluster,
        WorkerPool pool,
        Reads reads,
        ClientCursors cursors,
        SessionTransactions transactions,
        RunningCommands running,
        Activity activity,
        Security security,
        Sessions sessions,
        QueryStats queryStats,
        Routers routers) {}
