package org.ostraca.planner.access;

import java.util.List;

/**
 * Finds the cheapest of several plans by running them. The one that has cost least so far takes the next step, so the
 * first to finish is the cheapest, and no other has spent more than it. A plan that cannot stop early only counts its
 * keys, and is charged for the fetches that they would take.
 */
final class Race {
    /** Costs are in keys read. */
    private static final int FETCH_COST = 4;

    private static final int STORED_DOCUMENT_COST = 1;
    private static final int SORT_COST = 1;

    /** The fetches that each plan may be charged before the race first asks whether one is good enough. */
    private static final long FIRST_ROUND = 256;

    private static final long LAST_ROUND = 65_536;
    private static final int ROUND_GROWTH = 4;
    private static final int SAMPLED_CANDIDATES = 16;

    private final List<? extends Trial> trials;
    private final long wanted;
    private final long[] charges;

    /** For each trial, whether it tests candidates as it goes, or only counts them. */
    private final boolean[] tests;

    private Race(List<? extends Trial> trials, long wanted) {
        this.trials = trials;
        this.wanted = wanted;
        charges = trials.stream().mapToLong(trial -> charge(trial.plan())).toArray();
        tests = new boolean[trials.size()];
        for (int i = 0; i < tests.length; i++) {
            AccessPlan plan = trials.get(i).plan();
            // Documents that are at hand are tested, so that a winner need not read them again.
            tests[i] = stopsEarly(plan)
                    || (readsStored(plan) && !plan.filter().effects().canFail());
        }
    }

    private static boolean readsStored(AccessPlan plan) {
        return plan.branches().stream().allMatch(branch -> branch.scan().index().clustered());
    }

    /** Of equals, the earlier trial wins. {@code wanted} is the number of matches that will be read, or zero for all. */
    static <T extends Trial> T winner(List<T> trials, long wanted) {
        return trials.get(new Race(trials, wanted).run());
    }

    /** For a part of a filter, whose conditions must not meet documents that the rest would have kept from them. */
    static <T extends Trial> T fewestKeys(List<T> trials) {
        Race race = new Race(trials, 0);
        return trials.get(Math.max(0, race.runUpTo(FIRST_ROUND * ROUND_GROWTH, false)));
    }

    /**
     * A plan that finds a match with every second key is at most twice as dear as any other, so there is little to gain
     * by going on. The longer the race, the less it asks for.
     */
    private int run() {
        long round = Math.min(LAST_ROUND, Math.max(FIRST_ROUND, 2 * Math.min(wanted, LAST_ROUND)));
        for (double enough = 0.5; ; enough /= 2) {
            int finished = runUpTo(round, true);
            if (finished >= 0) {
                return finished;
            }
            trials.forEach(Race::sample);
            boolean anyStopsEarly = trials.stream().anyMatch(trial -> stopsEarly(trial.plan()));
            int best = mostProductive(anyStopsEarly);
            double matchesPerKey =
                    expectedMatches(trials.get(best)) / trials.get(best).steps();
            if (matchesPerKey >= enough) {
                return best;
            }
            if (round >= LAST_ROUND) {
                return matchesPerKey > 0 ? best : mostProductive(false);
            }
            round *= ROUND_GROWTH;
        }
    }

    /** The position of the first trial to finish, or -1 if each has been charged so many fetches. */
    private int runUpTo(long fetches, boolean mayTest) {
        while (true) {
            int next = 0;
            for (int i = 1; i < trials.size(); i++) {
                next = cost(i) < cost(next) ? i : next;
            }
            if (cost(next) >= fetches * (1 + FETCH_COST)) {
                return -1;
            }
            Trial trial = trials.get(next);
            boolean streams = wanted > 0 && trial.plan().order() == AccessPlan.Order.GIVEN;
            if (!trial.step(mayTest && tests[next]) || (streams && trial.matches() >= wanted)) {
                return next;
            }
        }
    }

    private static void sample(Trial trial) {
        long enough = trial.tested() + SAMPLED_CANDIDATES;
        boolean more = true;
        for (int step = 0; more && step < FIRST_ROUND && trial.tested() < enough; step++) {
            more = trial.step(true);
        }
    }

    private int mostProductive(boolean onlyEarlyStoppers) {
        int best = 0;
        double bestRate = -1;
        for (int i = 0; i < trials.size(); i++) {
            double rate = expectedMatches(trials.get(i)) / cost(i);
            if (rate > bestRate
                    && (!onlyEarlyStoppers || stopsEarly(trials.get(i).plan()))) {
                best = i;
                bestRate = rate;
            }
        }
        return best;
    }

    private static double expectedMatches(Trial trial) {
        return (double) trial.candidates() * trial.matches() / Math.max(1, trial.tested());
    }

    private boolean stopsEarly(AccessPlan plan) {
        return plan.jumps() || (wanted > 0 && plan.order() == AccessPlan.Order.GIVEN);
    }

    private long cost(int position) {
        Trial trial = trials.get(position);
        return trial.steps() + trial.candidates() * charges[position];
    }

    /** What each candidate costs besides its key. The fetches of the results themselves are the same for every plan. */
    private long charge(AccessPlan plan) {

        boolean fetchesEach = plan.residual() != null || !(plan.covered() || (wanted > 0 && plan.isInOrder()));
        int read = readsStored(plan) ? STORED_DOCUMENT_COST : fetchesEach ? FETCH_COST : 0;
        return (long) read + (plan.order() == AccessPlan.Order.GIVEN ? 0 : SORT_COST);
    }
}
