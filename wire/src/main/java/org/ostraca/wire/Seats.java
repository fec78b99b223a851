package org.ostraca.wire;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;

/**
 * The limited places for a port's connections. Where clients must log in, a connection is a stranger's until it has, and
 * a stranger's place goes to a newcomer when there is no other. Safe on any thread.
 */
public final class Seats {
    /** A driver watches a server over this many connections that never log in, and drops its pool if one is closed. */
    private static final int MONITORS = 2;

    /** So few strangers may all be logging in, and are given this long. */
    private static final int FEW_STRANGERS = 16;

    private static final long LOGIN_MILLIS = 2_000;

    private final int limit;
    private final boolean loginRequired;
    private final Map<InetAddress, Host> hosts = new HashMap<>();
    private final TreeSet<Host> byStrangers =
            new TreeSet<>(Comparator.<Host>comparingInt(host -> -host.strangers.size())
                    .thenComparingLong(host -> host.strangers.iterator().next().number));
    private final Map<Client, Family> families = new HashMap<>();
    private long numbers;
    private int taken;
    private int strangers;

    /** An address that has strangers, oldest first. */
    private static final class Host {
        final Set<Seat> strangers = new LinkedHashSet<>();
    }

    private record Client(InetAddress address, String name) {}

    /** The connections of one client. Those that may be its monitors are kept as long as it has logins enough. */
    private static final class Family {
        final TreeSet<Seat> candidates = new TreeSet<>(Comparator.comparingLong(seat -> seat.number));
        int members;
        int logins;
        int monitors;
    }

    private enum Standing {
        STRANGER,
        MONITOR,
        USER,
        GONE
    }

    /** One connection's place. */
    public final class Seat {
        private final long number = ++numbers;
        private final Deadline age = new Deadline(SystemEnv.INSTANCE, 0);
        private final InetAddress address;
        private final Runnable eviction;
        private Standing standing = Standing.USER;
        private @Nullable Client client;

        private Seat(InetAddress address, Runnable eviction) {
            this.address = address;
            this.eviction = eviction;
        }

        /** Notes which client the connection's handshake names, and whether it may be only for monitoring. */
        public void introduce(String name, boolean monitoring) {
            synchronized (Seats.this) {
                if (standing == Standing.STRANGER && client == null) {
                    client = new Client(address, name);
                    Family family = families.computeIfAbsent(client, first -> new Family());
                    family.members++;
                    if (monitoring) {
                        family.candidates.add(this);
                    }
                }
            }
        }

        /** Keeps the place of a connection that has logged in, and those of its client's monitors. */
        public void keep() {
            synchronized (Seats.this) {
                if (standing == Standing.STRANGER || standing == Standing.MONITOR) {
                    become(Standing.USER);
                    Family family = families.get(client);
                    for (int i = 0; family != null && i < MONITORS; i++) {
                        if (!family.candidates.isEmpty() && family.monitors < MONITORS * family.logins) {
                            family.candidates.last().become(Standing.MONITOR);
                        }
                    }
                }
            }
        }

        void leave() {
            synchronized (Seats.this) {
                if (standing != Standing.GONE) {
                    become(Standing.GONE);
                    taken--;
                    families.computeIfPresent(client, (key, family) -> --family.members == 0 ? null : family);
                }
            }
        }

        private void become(Standing next) {
            count(-1);
            standing = next;
            count(1);
        }

        private void count(int change) {
            if (standing == Standing.STRANGER) {
                countStranger(this, change);
            }
            Family family = families.get(client);
            if (family != null) {
                family.logins += standing == Standing.USER ? change : 0;
                family.monitors += standing == Standing.MONITOR ? change : 0;
                if (standing == Standing.STRANGER) {
                    family.candidates.remove(this);
                }
            }
        }
    }

    Seats(int limit, boolean loginRequired) {
        this.limit = limit;
        this.loginRequired = loginRequired;
    }

    /** Null if there is no room. The eviction closes the connection, and must not block. */
    synchronized @Nullable Seat take(InetAddress address, Runnable eviction) {
        if (taken >= limit && !evictStranger()) {
            return null;
        }
        taken++;
        Seat seat = new Seat(address, eviction);
        if (loginRequired) {
            seat.become(Standing.STRANGER);
        }
        return seat;
    }

    synchronized int taken() {
        return taken;
    }

    /** Takes the oldest from the address that has most, so that one machine's flood displaces only itself. */
    private boolean evictStranger() {
        if (byStrangers.isEmpty()) {
            return false;
        }
        Seat oldest = byStrangers.first().strangers.iterator().next();
        if (strangers <= Math.min(FEW_STRANGERS, limit / 4) && oldest.age.elapsedMillis() < LOGIN_MILLIS) {
            return false;
        }
        oldest.leave();
        oldest.eviction.run();
        return true;
    }

    private void countStranger(Seat seat, int change) {
        Host host = hosts.computeIfAbsent(seat.address, first -> new Host());
        if (!host.strangers.isEmpty()) {
            byStrangers.remove(host);
        }
        strangers += change;
        if (change > 0) {
            host.strangers.add(seat);
        } else {
            host.strangers.remove(seat);
        }
        if (host.strangers.isEmpty()) {
            hosts.remove(seat.address);
        } else {
            byStrangers.add(host);
        }
    }
}
