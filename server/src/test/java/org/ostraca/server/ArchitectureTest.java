package org.ostraca.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each library has one adapter, and modules depend one way. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("org.ostraca");

    @ParameterizedTest
    @CsvSource({
        "org.apache.ratis.., org.ostraca.replication.ratis",
        "com.hazelcast.., org.ostraca.cluster.membership.hazelcast",
        "org.apache.lucene.., org.ostraca.query.text",
        "org.bouncycastle.., org.ostraca.server.secret",
        "org.rocksdb.., org.ostraca.storage.engine.rocksdb",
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
