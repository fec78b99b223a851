package org.ostraca.tools.backup;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import me.tongfei.progressbar.ProgressBar;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.ProgressBars;
import org.ostraca.tools.client.ConnectionOptions;
import org.ostraca.tools.client.Selection;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that move a cluster's contents to or from a file. */
public abstract class ArchiveCommand implements Callable<Integer> {
    @Mixin
    ConnectionOptions cluster = new ConnectionOptions();

    @Parameters(paramLabel = "PATH", description = "The archive, or the folder of a backup that follows.")
    Path file = Path.of("");

    private @Nullable ProgressBar bar;

    /** Returns the lines that say what was done. */
    abstract String run(Progress progress) throws IOException;

    @Override
    public final Integer call() {
        try {
            System.out.println(runWithBar());
            return 0;
        } catch (MongoCommandException e) {
            System.err.println("The cluster refused, with error " + e.getCode() + ": " + e.getErrorMessage());
        } catch (IOException | MongoException | OstracaException | IllegalArgumentException e) {
            System.err.println(e instanceof FileSystemException ? e : e.getMessage());
        }
        return 1;
    }

    /** The bar ends its line before anything else is said. */
    private String runWithBar() throws IOException {
        try {
            return run(this::show);
        } finally {
            if (bar != null) {
                bar.close();
            }
        }
    }

    private void show(long done, long total) {
        if (bar == null) {
            bar = ProgressBars.start("Documents", total);
        }
        bar.maxHint(total).stepTo(done);
    }

    static String count(Manifest manifest) {
        return manifest.documents() + " documents, " + manifest.collections().size() + " collections and views, "
                + manifest.users().size() + " users"
                + (manifest.databases().size() == 1
                        ? ", in the database " + manifest.databases().get(0)
                        : "");
    }

    @Command(
            name = "backup",
            description =
                    "Writes one snapshot of a running cluster to a new file, or follows it into a folder. A database in --uri limits it to that one.")
    public static final class Save extends ArchiveCommand {
        @Option(
                names = "--follow",
                description =
                        "Write to a folder: a snapshot, and then every change until it is stopped. It goes on where an earlier run ended.")
        private boolean follow;

        @Option(
                names = "--keep",
                paramLabel = "DURATION",
                description =
                        "With --follow, how far back it can restore, such as 12h. Default: as in the last run, or 7d")
        private @Nullable String keep;

        @Option(
                names = "--metrics-port",
                paramLabel = "PORT",
                description = "With --follow, the port for /metrics. Default: none")
        private @Nullable Integer metricsPort;

        @Option(names = "--metrics-bind", paramLabel = "HOST", description = "Its interface. Default: ${DEFAULT-VALUE}")
        private String metricsBind = "127.0.0.1";

        @SuppressWarnings({"try", "ClosingStandardOutputStreams"
        }) // The metrics only have to be open, and the follower only prints.
        private String follow() throws IOException {
            try (Follower follower = new Follower(
                            cluster.uri(), file, keep == null ? null : Times.duration(keep), System.out::println);
                    BackupMetrics metrics = metricsPort == null
                            ? null
                            : new BackupMetrics(new InetSocketAddress(metricsBind, metricsPort), follower)) {

                follower.run();
                return "Stopped";
            }
        }

        @Override
        String run(Progress progress) throws IOException {
            if (follow) {
                return follow();
            }
            if (keep != null || metricsPort != null) {
                throw new IllegalArgumentException("--keep and --metrics-port need --follow");
            }
            return "Wrote " + file + ": " + count(Backup.write(cluster.uri(), file, progress));
        }
    }

    @Command(
            name = "restore",
            description =
                    "Checks a backup, and puts it into a running cluster with any number of shards. A database in --uri limits it to that one.")
    public static final class Load extends ArchiveCommand {
        @Option(
                names = "--drop",
                description =
                        "Replace the collections that the cluster has under the archive's names, once their new copies are whole.")
        private boolean drop;

        @Option(
                names = "--at",
                paramLabel = "TIME",
                description =
                        "Of a folder: the time to restore, such as 2026-12-29T10:15:00Z, '2026-12-29 11:15' or '10 minutes ago'.")
        private @Nullable String at;

        @Option(
                names = "--list",
                description =
                        "Of a folder: check its files, and show the times that it can restore. Exits with 1 on damage or a gap.")
        private boolean list;

        @Option(
                names = "--include",
                paramLabel = "PATTERN",
                description = "Only these collections, such as 'shop.*', and no users. It can be repeated.")
        private List<String> included = new ArrayList<>();

        @Option(
                names = "--exclude",
                paramLabel = "PATTERN",
                description = "Not these collections, and no users. It can be repeated.")
        private List<String> excluded = new ArrayList<>();

        @Option(
                names = "--rename",
                paramLabel = "OLD=NEW",
                description = "Restore a collection under another name, such as shop.orders=shop.orders_before.")
        private Map<String, String> renames = new LinkedHashMap<>();

        @Option(names = "--expire", description = "With --at, let TTL indexes delete at once what has expired since.")
        private boolean expire;

        private Restore.Report restore(Progress progress) throws IOException {
            Map<Namespace, Namespace> names = new LinkedHashMap<>();
            renames.forEach((old, fresh) -> names.put(Namespace.parse(old.strip()), Namespace.parse(fresh.strip())));
            Choice choice = new Choice(new Selection(included, excluded), names, at != null && !expire);
            if (at == null) {
                if (Files.isDirectory(file)) {
                    throw new IOException(
                            file + " is a folder, so give the time to restore as --at. --list shows which it can");
                }
                return Restore.read(cluster.uri(), file, drop, choice, progress);
            }
            ZonedDateTime time =
                    Times.moment(at, ZonedDateTime.now(ZoneId.systemDefault())).truncatedTo(ChronoUnit.MILLIS);
            System.out.println("Restoring to " + time
                    + (time.getZone().equals(ZoneOffset.UTC) ? "" : ", which is " + time.toInstant()));
            return Restore.readAt(cluster.uri(), file, time.toInstant(), drop, choice, progress);
        }

        @Override
        String run(Progress progress) throws IOException {
            if (list) {
                BackupFolder.Listing listing = new BackupFolder(file).list();
                String lines = String.join("\n", listing.lines());
                if (!listing.whole()) {
                    System.out.println(lines);
                    throw new IOException("Some of the backup in " + file + " is damaged or missing");
                }
                return lines;
            }
            Restore.Report report = restore(progress);
            return "Restored " + count(report.manifest())
                    + (report.keptAsTheyWere().isEmpty()
                            ? ""
                            : "\nKept as the cluster had them: " + String.join(", ", report.keptAsTheyWere()))
                    + (report.leftOut().isEmpty() ? "" : "\nLeft out: " + String.join(", ", report.leftOut()))
                    + (report.heldExpiries().isEmpty()
                            ? ""
                            : "\nNothing expires until you run:\n" + String.join("\n", report.heldExpiries()));
        }
    }
}
