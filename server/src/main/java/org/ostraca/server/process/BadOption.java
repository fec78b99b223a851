package org.ostraca.server.process;

/** An option or variable that cannot be used as it is. Its message is for whoever gave it. */
public final class BadOption extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public BadOption(String message) {
        super(message);
    }
}
