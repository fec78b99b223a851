package org.ostraca.simulation;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.ostraca.simulation.kernel.Scheduler;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.storage.engine.EngineException;
import org.slf4j.LoggerFactory;

/** Takes the log of all simulated processes. It goes into the trace, and an exception that nobody expected is an anomaly. */
final class ServerLog extends UnsynchronizedAppenderBase<ILoggingEvent> {
    private ServerLog() {}

    static synchronized void install() {
        ch.qos.logback.classic.Logger root = ((LoggerContext) LoggerFactory.getILoggerFactory()).getLogger("ROOT");
        if (root.getAppender(ServerLog.class.getName()) == null) {
            ServerLog log = new ServerLog();
            log.setName(ServerLog.class.getName());
            log.start();
            root.detachAndStopAllAppenders();
            root.addAppender(log);
            root.setLevel(Level.INFO);
        }
    }

    @Override
    protected void append(ILoggingEvent event) {
        SimulatedEnv process = Scheduler.runningProcess();
        if (process == null || !process.isAlive()) {
            return;
        }
        process.trace().remark(() -> event.getLevel() + " " + event.getFormattedMessage());
        if (event.getThrowableProxy() instanceof ThrowableProxy thrown && !isOfFault(thrown.getThrowable())) {
            process.trace().anomaly(event.getFormattedMessage(), thrown.getThrowable());
        }
    }

    private static boolean isOfFault(@Nullable Throwable failure) {
        return failure != null
                && (failure instanceof EngineException
                        || failure instanceof IOException
                        || isOfFault(failure.getCause()));
    }
}
