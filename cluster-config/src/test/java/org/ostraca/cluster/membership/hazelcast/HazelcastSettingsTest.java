package org.ostraca.cluster.membership.hazelcast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.hazelcast.cluster.ClusterState;
import com.hazelcast.internal.serialization.SerializationService;
import com.hazelcast.internal.serialization.impl.DefaultSerializationServiceBuilder;
import com.hazelcast.internal.serialization.impl.compact.Schema;
import com.hazelcast.internal.serialization.impl.compact.SchemaService;
import com.hazelcast.nio.serialization.genericrecord.GenericRecord;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HazelcastSettingsTest {
    private record Reflected(int number) {}

    private record Serialized(int number) implements Serializable {}

    @Test
    void aMemberMakesNoObjectOfAClassThatAMessageNames() {
        InetSocketAddress address = new InetSocketAddress("127.0.0.1", 0);
        SchemaService schemas = new Schemas();
        SerializationService sender = new DefaultSerializationServiceBuilder()
                .setSchemaService(schemas)
                .build();
        SerializationService member = new DefaultSerializationServiceBuilder()
                .setSchemaService(schemas)
                .setConfig(HazelcastSettings.of(address, List.of()).getSerializationConfig())
                .build();

        assertThat(member.<Object>toObject(sender.toData(ClusterState.ACTIVE))).isEqualTo(ClusterState.ACTIVE);
        Object reflected = sender.toData(new Reflected(1));
        assertThat(sender.<Object>toObject(reflected)).isEqualTo(new Reflected(1));
        assertThat(member.<Object>toObject(reflected)).isInstanceOf(GenericRecord.class);
        assertThatThrownBy(() -> member.toObject(sender.toData(new Serialized(1))))
                .hasMessageContaining(Serialized.class.getName());
    }

    private static final class Schemas implements SchemaService {
        private final Map<Long, Schema> known = new HashMap<>();

        @Override
        public Schema get(long id) {
            return known.get(id);
        }

        @Override
        public void put(Schema schema) {
            putLocal(schema);
        }

        @Override
        public void putLocal(Schema schema) {
            known.put(schema.getSchemaId(), schema);
        }
    }
}
