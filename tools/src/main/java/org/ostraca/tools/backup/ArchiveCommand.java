package org.ostraca.tools.backup;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import me.tongfei.progressbar.ProgressBar;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.tools.ProgressBars;
import org.ostraca.tools.client.ConnectionOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that move a cluster's contents to or from a file. */
public abstract class ArchiveCommand implements Callable<Integer> {
    @Mixin
    ConnectionOptions cluster = new ConnectionOptions();

    @Parameters(paramLabel = "FILE", description = "The archive.")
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
                    "Writes one snapshot of a running cluster to a new file. A database in --uri limits it to that one.")
    public static final class Save extends ArchiveCommand {
        @Override
        String run(Progress progress) throws IOException {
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

        @Override
        String run(Progress progress) throws IOException {
            Restore.Report report = Restore.read(cluster.uri(), file, drop, progress);
            return "Restored " + count(report.manifest())
                    + (report.keptAsTheyWere().isEmpty()
                            ? ""
                            : "\nKept as the cluster had them: " + String.join(", ", report.keptAsTheyWere()))
                    + (report.leftOut().isEmpty() ? "" : "\nLeft out: " + String.join(", ", report.leftOut()));
        }
    }
}
