package org.ostraca.server.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions on the error that a driver throws. */
public final class Errors {
    private Errors() {}

    public static void assertFails(int code, String messagePart, ThrowingCallable action) {
        assertThatThrownBy(action)
                .isInstanceOfSatisfying(MongoException.class, error -> assertThat(error.getCode())
                        .as(error.getMessage())
                        .isEqualTo(code))
                .hasMessageContaining(messagePart);
    }

    /** The error tells a driver to run the whole transaction again. */
    public static void assertTransient(int code, ThrowingCallable action) {
        assertThatThrownBy(action).isInstanceOfSatisfying(MongoException.class, error -> {
            assertThat(error.getCode()).as(error.getMessage()).isEqualTo(code);
            assertThat(error.getErrorLabels()).containsExactly(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL);
        });
    }
}
