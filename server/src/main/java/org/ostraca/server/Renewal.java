package org.ostraca.server;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.process.Parts;
import org.ostraca.server.secret.ClientTls;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has the TLS certificate read again when its files change, and on SIGHUP. */
final class Renewal {
    private static final Logger LOG = LoggerFactory.getLogger(Renewal.class);
    private static final long REVIEW_SECONDS = 2;

    private Renewal() {}

    static void start(@Nullable ClientTls tls, Parts parts) {
        if (tls == null) {
            onHangUp(() -> LOG.info(
                    "SIGHUP changes nothing, since there is no TLS certificate to load. SIGTERM stops the process"));
            return;
        }
        onHangUp(() -> tls.review(true));
        ScheduledExecutorService reviews =
                Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "certificate"));
        ScheduledFuture<?> reviewing =
                reviews.scheduleWithFixedDelay(() -> tls.review(false), 0, REVIEW_SECONDS, TimeUnit.SECONDS);
        parts.add(() -> {
            reviewing.cancel(false);
            reviews.shutdown();
        });
    }

    /** Java has no other way to take a signal, and its compiler warns of each use of this one by name. */
    private static void onHangUp(Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.lookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance("HUP"),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            LOG.warn("SIGHUP will stop this process, since its Java cannot take signals", e);
        }
    }
}
