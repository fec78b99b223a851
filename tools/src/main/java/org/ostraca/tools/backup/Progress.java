package org.ostraca.tools.backup;

/** Hears how many of about how many documents are done. */
public interface Progress {
    void reached(long done, long total);
}
