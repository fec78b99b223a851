package org.ostraca.server.process;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The memory of one process, and its division. Every other limit is a part of the heap's size, RocksDB's cache too, so
 * the heap and the direct memory are all that needs setting.
 */
public record ProcessMemory(long megabytes) {
    public static final long LEAST_MEGABYTES = 384;

    /** On a small machine, the default is this rather than half. */
    private static final long COMFORTABLE_MEGABYTES = 1_536;

    /** For classes, compiled code and threads. The collector's tables take a twentieth besides. */
    private static final long JVM_MEGABYTES = 192;

    private static final int HEAP_SHARES = 4;

    /** An array of half a region or more costs the collector a marking cycle, and a batch has one or two megabytes. */
    private static final int REGION_MEGABYTES = 8;

    private static final int MIN_HEAP_REGIONS = 128;

    /** Left to itself, the JVM makes about so many. */
    private static final int USUAL_HEAP_REGIONS = 2_048;

    private static final Pattern FORM = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) ?(%|[mgt](?:i?b)?)");

    /** What a process of each command needs beside the shares of its heap. */
    public enum Use {
        UP(2, 3),
        SHARD_NODE(2, 2),
        ROUTER(0, 3);

        private final int cacheShares;

        /** Clients' unread replies may take two shares. */
        private final int directShares;

        Use(int cacheShares, int directShares) {
            this.cacheShares = cacheShares;
            this.directShares = directShares;
        }

        public static Use of(String command) {
            return valueOf(command.replace('-', '_').toUpperCase(Locale.ROOT));
        }
    }

    /** The machine's memory, or its container's limit. */
    public static long machineMegabytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize() >> 20;
    }

    public static ProcessMemory standard(long machine) {
        return new ProcessMemory(
                Math.max(Math.max(machine / 2, LEAST_MEGABYTES), Math.min(COMFORTABLE_MEGABYTES, machine * 9 / 10)));
    }

    /** Reads a size such as {@code 4g} or {@code 1500MB}, or a part of the machine such as {@code 20%}. */
    public static ProcessMemory parse(String text, long machine) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new BadOption(
                    "--memory takes a size such as 4g or 1500m, or a share such as 20%, not '" + text + "'");
        }
        double unit =
                switch (parts.group(2).charAt(0)) {
                    case '%' -> machine / 100.0;
                    case 't' -> 1 << 20;
                    case 'g' -> 1 << 10;
                    default -> 1;
                };
        long megabytes = (long) (Double.parseDouble(parts.group(1)) * unit);
        if (megabytes < LEAST_MEGABYTES || megabytes > machine) {
            throw new BadOption("--memory must be from " + LEAST_MEGABYTES + " MB to the " + machine
                    + " MB that there are, and " + text + " is " + megabytes + " MB");
        }
        return new ProcessMemory(megabytes);
    }

    /** Whether an option of the JVM sizes the heap, and so takes the place of a budget. */
    public static boolean sizesHeap(String option) {
        return option.matches("-Xmx.*|-XX:(MaxHeapSize|MaxRAM\\w*)=.*");
    }

    public long heapMegabytes(Use use) {
        return HEAP_SHARES * share(use);
    }

    public List<String> jvmOptions(Use use) {
        long heap = heapMegabytes(use);
        List<String> options = new ArrayList<>(
                List.of("-Xmx" + heap + "m", "-XX:MaxDirectMemorySize=" + use.directShares * share(use) + "m"));
        if (heap >= MIN_HEAP_REGIONS * REGION_MEGABYTES && heap < USUAL_HEAP_REGIONS * REGION_MEGABYTES) {
            options.add("-XX:G1HeapRegionSize=" + REGION_MEGABYTES + "m");
        }
        return options;
    }

    private long share(Use use) {
        return (megabytes * 19 / 20 - JVM_MEGABYTES) / (HEAP_SHARES + use.cacheShares + use.directShares);
    }
}
