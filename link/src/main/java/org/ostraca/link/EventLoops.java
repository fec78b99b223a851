package org.ostraca.link;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/** Makes a process's event loops, of which one at a time may poll. */
public final class EventLoops {
    private EventLoops() {}

    public static EventLoopGroup start(int threads, Duration busyWait) {
        Semaphore pollers = new Semaphore(1);
        return new MultiThreadIoEventLoopGroup(threads, NioIoHandler.newFactory()) {
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory plain, Object... arguments) {
                BusyWait wait = new BusyWait(busyWait, pollers, System::nanoTime);
                IoHandlerFactory polling = NioIoHandler.newFactory(SelectorProvider.provider(), () -> wait);
                return new SingleThreadIoEventLoop(this, executor, polling) {
                    @Override
                    protected boolean runAllTasks(long timeoutNanos) {
                        boolean ran = super.runAllTasks(timeoutNanos);
                        if (ran) {
                            wait.ranTasks();
                        }
                        return ran;
                    }
                };
            }
        };
    }
}
