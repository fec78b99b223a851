package org.ostraca.router.diagnosis;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.ostraca.base.env.Env;
import org.ostraca.router.command.Activity;
import org.ostraca.router.command.CommandTotals;

/** This router's traffic in the last hour, in slots of ten seconds. It is kept in memory. */
public final class History {
    public static final long SLOT_MILLIS = 10_000;
    public static final int SLOTS = 360;

    /** So many of the latest slots are also kept by command. */
    private static final int DETAILED_SLOTS = 30;

    private final Env env;
    private final Activity activity;
    private final Deque<Slot> slots = new ArrayDeque<>();

    /** The counts at the start of each of the latest slots. */
    private final Deque<Counts> starts = new ArrayDeque<>();

    /** The number counts slots from 1970, so that it is the same on all routers. */
    public record Slot(long number, CommandTotals commands, long errors, long lockWaitMicros) {
        public Slot plus(Slot other) {
            return new Slot(
                    number,
                    commands.plus(other.commands),
                    errors + other.errors,
                    lockWaitMicros + other.lockWaitMicros);
        }
    }

    /** The slots that are over, and each command's totals over about the last five minutes. */
    public record Past(List<Slot> slots, List<CommandTotals> recent) {}

    private record Counts(long slot, List<CommandTotals> commands, long errors, long lockWaitMicros) {
        CommandTotals of(String command) {
            return commands.stream()
                    .filter(totals -> totals.command().equals(command))
                    .findFirst()
                    .orElse(CommandTotals.none(command));
        }

        CommandTotals all() {
            return commands.stream().reduce(CommandTotals.none(""), CommandTotals::plus);
        }
    }

    public History(Env env, Activity activity) {
        this.env = env;
        this.activity = activity;
        starts.add(now());
    }

    private Counts now() {
        return new Counts(
                env.millis() / SLOT_MILLIS, activity.commandTotals(), activity.errorCount(), activity.lockWaitMicros());
    }

    /** To be called every second. */
    public synchronized void tick() {
        Counts start = starts.getLast();
        if (env.millis() / SLOT_MILLIS == start.slot) {
            return;
        }
        Counts end = now();
        slots.add(new Slot(
                start.slot,
                end.all().minus(start.all()),
                end.errors - start.errors,
                end.lockWaitMicros - start.lockWaitMicros));
        starts.add(end);
        slots.removeIf(slot -> slot.number < end.slot - SLOTS || slot.number >= end.slot);
        if (starts.size() > DETAILED_SLOTS) {
            starts.remove();
        }
    }

    synchronized Past read() {
        return new Past(
                List.copyOf(slots),
                activity.commandTotals().stream()
                        .map(totals -> totals.minus(starts.element().of(totals.command())))
                        .toList());
    }
}
