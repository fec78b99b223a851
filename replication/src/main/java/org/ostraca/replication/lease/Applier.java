package org.ostraca.replication.lease;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.replication.Position;
import org.ostraca.replication.ReplicatedState;

/**
 * Makes every call to a state except checkpoints, one at a time, and decides which batches count. Once the state has
 * thrown, nothing more is applied to it.
 */
public final class Applier {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final Env env;
    private final ReplicatedState state;
    private final Consumer<Throwable> onFailure;
    private final BatchAssembler assembler = new BatchAssembler();
    private Position position;
    private @Nullable LeasedLeadership announced;
    private boolean failed;

    public Applier(Env env, ReplicatedState state, Consumer<Throwable> onFailure) {
        this.env = env;
        this.state = state;
        this.onFailure = onFailure;
        this.position = state.position();
    }

    public synchronized Position position() {
        return position;
    }

    /** Applies a committed entry, and returns whether the state now reflects all of the log up to it. */
    public synchronized boolean apply(long entryTerm, long index, Supplier<Fragment> entry) {
        if (failed) {
            return false;
        }
        try {
            Fragment fragment = entry.get();
            if (index > position.index()) {
                applyFragment(entryTerm, index, fragment);
            }
            return fragment.isLast();
        } catch (RuntimeException | Error e) {
            fail(e);
            return false;
        }
    }

    private void applyFragment(long entryTerm, long index, Fragment fragment) {
        if (announced != null && announced.term() != entryTerm) {
            retire(announced);
        }
        ByteBuffer batch = assembler.add(fragment);
        if (!fragment.isLast()) {
            return;
        }
        if (batch != null && fragment.term() == entryTerm && followsLastBatch(fragment)) {
            store(new Position(index, fragment.term(), fragment.sequence(), fragment.ceiling()), batch);
            if (announced != null) {
                announced.applied(fragment.sequence());
            }
            return;
        }
        env.reached(RarePath.BATCH_SKIPPED);
        if (announced != null && announced.term() == fragment.term()) {
            retire(announced);
        }
        store(new Position(index, position.term(), position.sequence(), position.ceiling()), NOTHING);
    }

    private boolean followsLastBatch(Fragment fragment) {
        return fragment.term() == position.term()
                ? fragment.sequence() == position.sequence() + 1
                : fragment.sequence() == 1;
    }

    private void store(Position next, ByteBuffer batch) {
        state.apply(next, batch.asReadOnlyBuffer());
        position = next;
    }

    /** Restores a checkpoint, unless the state already reflects the log up to its index. */
    public synchronized void catchUpWith(Path checkpoint, long index) {
        assembler.clear();
        if (failed || position.index() >= index) {
            return;
        }
        if (announced != null) {
            retire(announced);
        }
        state.restore(checkpoint);
        position = state.position();
        if (position.index() < index) {
            throw new IllegalStateException("The checkpoint " + checkpoint + " ends early, at " + position.index());
        }
    }

    synchronized void announce(LeasedLeadership leadership) {
        if (announced != null) {
            retire(announced);
        }
        if (failed || leadership.hasEnded()) {
            return;
        }
        announced = leadership;
        notifyState(() -> state.leadershipGained(leadership));
    }

    /** Ends a leadership, and tells the state before anyone who waits for one of its futures. */
    synchronized void retire(LeasedLeadership leadership) {
        leadership.abandon();
        if (announced == leadership) {
            announced = null;
            notifyState(state::leadershipLost);
        }
        leadership.failPending();
    }

    private void notifyState(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    public synchronized void fail(Throwable cause) {
        if (!failed) {
            failed = true;
            onFailure.accept(cause);
        }
        if (announced != null) {
            retire(announced);
        }
    }
}
