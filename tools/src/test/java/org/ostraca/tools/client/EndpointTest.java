package org.ostraca.tools.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "mongodb://u:top/secret@127.0.0.1",
                "mongodb://u:1234/secret@127.0.0.1",
                "mongodb://u:top@s/secret@127.0.0.1",
                "mongodb://u:%topsecret@127.0.0.1",
                "mongodb://127.0.0.1/?tlsCertificateKeyFilePassword=%topsecret"
            })
    void noPartOfAPasswordIsInAnError(String uri) {
        assertThatThrownBy(() -> new Endpoint(uri))
                .hasMessageContaining("%2F")
                .message()
                .doesNotContain("top", "secret", "1234", "\"to\"");
    }

    @Test
    void otherFaultsAreNamedAndOtherSignsTaken() {
        assertThatThrownBy(() -> new Endpoint("mongodb://u:p%2F@127.0.0.1/?maxPoolSize=many"))
                .hasMessageContaining("maxpoolsize");
        assertThat(new Endpoint("mongodb://u:p@127.0.0.1:1,[::1]:2/?appName=@shop@")
                        .address()
                        .getApplicationName())
                .isEqualTo("@shop@");
    }
}
