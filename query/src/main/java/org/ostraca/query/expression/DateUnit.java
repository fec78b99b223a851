package org.ostraca.query.expression;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.query.expression.Dates.Zone;

/** The units of date arithmetic. From a day up they follow the calendar, and below they have a fixed length. */
public enum DateUnit {
    MILLISECOND(ChronoUnit.MILLIS, 1),
    SECOND(ChronoUnit.SECONDS, 1),
    MINUTE(ChronoUnit.MINUTES, 1),
    HOUR(ChronoUnit.HOURS, 1),
    DAY(ChronoUnit.DAYS, 1),
    WEEK(ChronoUnit.DAYS, 7),
    MONTH(ChronoUnit.MONTHS, 1),
    QUARTER(ChronoUnit.MONTHS, 3),
    YEAR(ChronoUnit.MONTHS, 12);

    /** Where bins are counted from. */
    private static final LocalDate ORIGIN = LocalDate.of(2000, 1, 1);

    private static final long MAX_CALENDAR_BIN = 100_000_000_000L;

    private final ChronoUnit base;
    private final int multiple;

    DateUnit(ChronoUnit base, int multiple) {
        this.base = base;
        this.multiple = multiple;
    }

    public static DateUnit parse(String name) {
        for (DateUnit unit : values()) {
            if (unit.name().toLowerCase(Locale.ROOT).equals(name)) {
                return unit;
            }
        }
        throw ErrorCode.FAILED_TO_PARSE.error("'" + name
                + "' is not a unit of time: use millisecond, second, minute, hour, day, week, month, quarter or year");
    }

    /** The length in UTC. From a month up it is only an average. */
    public long millis() {
        return base.getDuration().toMillis() * multiple;
    }

    /** Adds in UTC. */
    public long add(long date, long amount) {
        return add(date, amount, Zone.UTC);
    }

    long add(long date, long amount, Zone zone) {
        if (base.isDateBased() && Math.abs((double) amount) * (double) millis() > 0x1p64) {
            throw Problem.AMOUNT_RANGE.error("The amount " + amount + " is larger than the range of dates");
        }
        try {
            return base.isTimeBased() || amount == 0
                    ? Math.addExact(date, Math.multiplyExact(amount, millis()))
                    : zone.millis(zone.local(date).plus(amount * multiple, base));
        } catch (ArithmeticException | DateTimeException overflow) {
            throw Problem.ADD_OVERFLOW.error("The result lies outside the range of dates");
        }
    }

    /** How many boundaries of this unit lie between two dates. */
    long between(long start, long end, Zone zone, DayOfWeek startOfWeek) {
        if (base.isDateBased()) {
            return index(zone.local(end).toLocalDate(), startOfWeek)
                    - index(zone.local(start).toLocalDate(), startOfWeek);
        }
        try {
            return Math.subtractExact(index(end, zone), index(start, zone));
        } catch (ArithmeticException overflow) {
            throw Problem.DIFFERENCE_OVERFLOW.error("The difference of the dates does not fit a long");
        }
    }

    private long index(long date, Zone zone) {
        long phase = Math.floorMod(TimeUnit.SECONDS.toMillis(zone.offsetSeconds(date)), millis());
        return Math.floorDiv(date, millis()) + (Math.floorMod(date, millis()) + phase) / millis();
    }

    private long index(LocalDate date, DayOfWeek startOfWeek) {
        long steps = base == ChronoUnit.DAYS
                ? ChronoUnit.DAYS.between(origin(startOfWeek), date)
                : ChronoUnit.MONTHS.between(ORIGIN, date.withDayOfMonth(1));
        return Math.floorDiv(steps, multiple);
    }

    private LocalDate origin(DayOfWeek startOfWeek) {
        return this == WEEK ? ORIGIN.with(TemporalAdjusters.nextOrSame(startOfWeek)) : ORIGIN;
    }

    /** The start of the bin of so many units that holds the date. */
    long truncate(long date, long binSize, Zone zone, DayOfWeek startOfWeek) {
        if (base == ChronoUnit.MONTHS && binSize > MAX_CALENDAR_BIN) {
            throw Problem.BIN_TOO_LARGE.error("A bin has at most " + MAX_CALENDAR_BIN + " such units");
        }
        try {
            if (base.isTimeBased()) {
                long sinceOrigin = Math.subtractExact(date, zone.millis(ORIGIN.atStartOfDay()));
                return Math.subtractExact(date, Math.floorMod(sinceOrigin, Math.multiplyExact(binSize, millis())));
            }
            long index = index(zone.local(date).toLocalDate(), startOfWeek);
            long steps = Math.multiplyExact(index - Math.floorMod(index, binSize), multiple);
            return zone.millis(origin(startOfWeek).plus(steps, base).atStartOfDay());
        } catch (ArithmeticException | DateTimeException overflow) {
            throw Problem.BIN_OVERFLOW.error("The bin starts outside the range of dates");
        }
    }

    private enum Problem implements Coded {
        DIFFERENCE_OVERFLOW(5166308),
        ADD_OVERFLOW(5166406),
        BIN_OVERFLOW(5439002),
        BIN_TOO_LARGE(5439006),
        AMOUNT_RANGE(5976500);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}
