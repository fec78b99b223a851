package org.ostraca.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each library has one adapter, and modules depend one way. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("org.ostraca");

    @ParameterizedTest
    @CsvSource({
        "org.apache.ratis.., org.ostraca.replication.ratis",
        "com.hazelcast.., org.ostraca.cluster.membership.hazelcast",
        "org.apache.lucene.analysis.., org.ostraca.query.text",
        "org.apache.lucene.util.hnsw.., org.ostraca.index.vector",
        "org.bouncycastle.., org.ostraca.*.secret",
        "io.roastedroot.., org.ostraca.script",
        "run.endive.., org.ostraca.script",
        "org.objectweb.., org.ostraca.script",
        "org.rocksdb.., org.ostraca.storage.engine.rocksdb",
        "com.google.common.jimfs.., org.ostraca.simulation.replica",
        "org.mapdb.., org.ostraca.storage.engine.mapdb"
    })
    void onlyItsAdapterSeesALibrary(String library, String adapter) {
        noClasses()
                .that()
                .resideOutsideOfPackage(adapter)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(CLASSES);
    }

    private static final Pattern AMBIENT = Pattern.compile(String.join(
            "|",
            "java.lang.System.(nanoTime|currentTimeMillis|identityHashCode)\\(.*",
            "java.time.\\w+.(now|system\\w*)\\(.*",
            "java.lang.(Thread\\..*|Object.wait\\(.*|Math.random\\(\\))",
            "java.util.(UUID.randomUUID\\(\\)|(Date|Random|SplittableRandom).<init>\\(\\)|Timer\\..*|Collections.shuffle\\(java.util.List\\))",
            "java.util.concurrent.(locks\\..*|(ThreadLocalRandom|Executors|\\w*ThreadPoolExecutor|ForkJoinPool|CountDownLatch|Semaphore|Phaser)\\..*)",
            "java.util.concurrent.\\w*Future.(get|orTimeout|completeOnTimeout|delayedExecutor)\\(.*",
            "java.util.concurrent.CompletableFuture.\\w+Async\\((?!.*Executor).*",
            "java.util.concurrent.\\w*Blocking\\w+.(take|put|(poll|offer)\\(.*TimeUnit).*",
            "java.util.\\S*.parallel(Stream)?\\(\\)",
            "org.bson.(BsonObjectId.<init>|types.ObjectId.(<init>|get))\\(\\)",
            "org.ostraca.base.env.SystemEnv.INSTANCE"));

    /** The code that the simulator runs, as against the adapters that it replaces and the wiring. */
    @Test
    void timeThreadsAndRandomnessComeFromAnEnv() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "..server..",
                        "..embedded..",
                        "..tools..",
                        "..wire..",
                        "..link..",
                        "..ratis..",
                        "..hazelcast..",
                        "..rocksdb..",
                        "..mapdb..",
                        "..simulation..")
                // The adapters of the machine and of a folder; a search that takes a larger stack; a context that only
                // parses.
                .and()
                .haveNameNotMatching(".*\\.(SystemEnv.*|DataFolder|Salvage|Regexes|QueryContext)")
                .should(new ArchCondition<JavaClass>("use what is ambient") {
                    @Override
                    public void check(JavaClass origin, ConditionEvents events) {
                        // These include references, such as System::nanoTime.
                        origin.getAccessesFromSelf().stream()
                                .filter(access -> AMBIENT.matcher(
                                                access.getTarget().getFullName())
                                        .matches())
                                .forEach(access ->
                                        events.add(SimpleConditionEvent.satisfied(access, access.getDescription())));
                    }
                })
                .check(CLASSES);
    }

    @Test
    void noPackagesDependOnEachOther() {
        slices().matching("org.ostraca.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @ParameterizedTest
    @CsvSource({
        "query, base.async",
        "cluster, storage replication shard router",
        "tools, cluster shard router server",
        "router, storage replication shard",
        "shard, router wire"
    })
    void aModuleStaysAwayFrom(String module, String others) {
        String[] packages = Stream.of(others.split(" "))
                .map(other -> "org.ostraca." + other + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("org.ostraca." + module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(CLASSES);
    }
}
