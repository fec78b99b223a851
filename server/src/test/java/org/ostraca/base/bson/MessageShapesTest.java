package org.ostraca.base.bson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Request;
import org.ostraca.query.stage.Stage;

/** A single process hands its messages over as they are, so only a cluster would meet one that cannot be encoded. */
class MessageShapesTest {
    private final Set<Class<?>> seen = new HashSet<>();

    @Test
    void everyMessageAndAllThatItHoldsCanBeEncoded() {
        new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages("org.ostraca.cluster.protocol")
                        .stream()
                        .<Class<?>>map(JavaClass::reflect)
                        .filter(Request.class::isAssignableFrom)
                        .forEach(this::visit);
        assertThat(seen).contains(WriteRequest.Forgo.class, WriteRequest.Results.class, Stage.Lookup.class);
    }

    private void visit(Type type) {
        if (type instanceof ParameterizedType generic) {
            Stream.of(generic.getActualTypeArguments()).forEach(this::visit);
        } else if (type instanceof Class<?> kind && seen.add(kind)) {
            if (Request.class.isAssignableFrom(kind)) {
                // These name the reply.
                Stream.of(kind.getGenericInterfaces()).forEach(this::visit);
            }
            if (kind.isRecord()) {
                assertThatCode(() -> RecordShape.of(kind)).as(kind.getName()).doesNotThrowAnyException();
                Stream.of(kind.getRecordComponents()).forEach(component -> visit(component.getGenericType()));
            } else if (kind.isSealed()) {
                Stream.of(kind.getPermittedSubclasses()).forEach(this::visit);
            }
        }
    }
}
