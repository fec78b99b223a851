package org.ostraca.storage.versioned;

/** A part of each value under a key prefix, which is worth keeping in memory. Equal columns make equal excerpts. */
public interface Column {
    byte[] prefix();

    /** Of a version's bytes. */
    byte[] excerpt(byte[] value);
}
