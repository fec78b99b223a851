package org.ostraca.server;

import java.security.Security;
import org.jspecify.annotations.Nullable;
import org.ostraca.link.HostAndPort;
import org.ostraca.router.insight.Product;
import org.ostraca.server.secret.SecretsCommand;
import org.ostraca.tools.backup.ArchiveCommand;
import org.ostraca.tools.client.StatusCommand;
import org.ostraca.tools.demo.DemoCommand;
import org.ostraca.tools.migrate.MigrateCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ScopeType;

/** The entry point. */
@Command(
        name = "ostraca",
        description = "A MongoDB-compatible sharded database.",
        footer = "%nEach option is also an environment variable: --cluster-port is OSTRACA_CLUSTER_PORT.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        versionProvider = Main.Version.class,
        subcommands = {
            UpCommand.class,
            ShardNodeCommand.class,
            RouterCommand.class,
            SecretsCommand.class,
            SalvageCommand.class,
            RecoverCommand.class,
            StatusCommand.class,
            DemoCommand.class,
            ArchiveCommand.Save.class,
            ArchiveCommand.Load.class,
            MigrateCommand.class,
            Main.Version.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Logging.configure();
        // Containers trade addresses when they restart, and Java would remember the old ones for half a minute.
        Security.setProperty("networkaddress.cache.ttl", "2");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
        CommandLine program = new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setDefaultValueProvider(Main::fromEnvironment)
                .registerConverter(HostAndPort.class, HostAndPort::parse);
        Spelling.checkVariables(program, System.getenv().keySet());
        System.exit(program.setParameterExceptionHandler(Spelling.suggesting(program.getParameterExceptionHandler()))
                .execute(arguments));
    }

    private static @Nullable String fromEnvironment(ArgSpec argument) {
        if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
            return null;
        }
        String value = System.getenv(Spelling.variableOf(option));
        return value == null || value.isBlank() ? null : value.strip();
    }

    @Command(name = "version", description = "Shows the version.")
    static final class Version implements CommandLine.IVersionProvider, Runnable {
        @Override
        public void run() {
            System.out.println(getVersion()[0]);
        }

        @Override
        public String[] getVersion() {
            return new String[] {"Ostraca " + Product.VERSION + ", compatible with MongoDB " + Product.FEATURE_VERSION};
        }
    }
}
