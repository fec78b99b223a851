package org.ostraca.shard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.storage.engine.EngineException;

class ReplicaConditionTest {
    @ParameterizedTest
    @CsvSource({
        "INTERNAL_ERROR, true, false, false, PRIMARY_STEPPED_DOWN",
        "INTERNAL_ERROR, true, false, true, INTERNAL_ERROR",
        "INTERNAL_ERROR, false, false, false, INTERNAL_ERROR",
        "INTERRUPTED, false, true, false, PRIMARY_STEPPED_DOWN",
        "INTERRUPTED, false, false, false, INTERRUPTED",
        "DUPLICATE_KEY, true, true, false, DUPLICATE_KEY"
    })
    void onlyTheReplicasOwnTroubleSendsARequestElsewhere(
            ErrorCode thrown, boolean damaged, boolean closed, boolean lone, ErrorCode told) {
        EngineException damage =
                damaged ? new EngineException("A block is damaged", new IOException("checksum")) : null;
        RuntimeException error = new ReplicaCondition("shard-1", damage, closed, lone)
                .explain(new CompletionException(thrown.error("failed")));
        assertThat(OstracaException.from(error).code()).isEqualTo(told.code());
    }
}
