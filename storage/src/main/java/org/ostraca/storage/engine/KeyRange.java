package org.ostraca.storage.engine;

/** The keys of one space from {@code from}, inclusive, to {@code to}, exclusive. */
public record KeyRange(Space space, byte[] from, byte[] to) {}
