package org.ostraca.simulation.kernel;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;

/** All the random choices of one run, and the count of the faults that they brought. */
public final class Chance {
    /** Its algorithm is the same in every JDK. */
    private final Random random;

    private final Map<Fault, Double> rates = new EnumMap<>(Fault.class);
    private final Map<Fault, Long> struck = new EnumMap<>(Fault.class);

    public Chance(long seed) {
        // Neighbouring seeds would start with nearly the same numbers.
        random = new Random(new SplittableRandom(seed).nextLong());
    }

    public Random random() {
        return random;
    }

    public boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A number in the range, with each order of magnitude as likely as any other. */
    public long scale(long least, long most) {
        return Math.round(least * StrictMath.pow((double) most / least, random.nextDouble()));
    }

    /** From now on, the brief fault takes this share of its opportunities. */
    public void allow(Fault fault, double rate) {
        rates.put(fault, rate);
    }

    public void endFaults() {
        rates.clear();
    }

    public boolean strikes(Fault fault) {
        Double rate = rates.get(fault);
        if (rate == null || random.nextDouble() >= rate) {
            return false;
        }
        count(fault);
        return true;
    }

    public void count(Fault fault) {
        struck.merge(fault, 1L, Long::sum);
    }

    public Map<Fault, Long> struck() {
        return struck;
    }
}
