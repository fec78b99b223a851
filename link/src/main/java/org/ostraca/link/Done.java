package org.ostraca.link;

/** The answer that has nothing to add. */
public record Done() {
    public static final Done DONE = new Done();
}
