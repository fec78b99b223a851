package org.ostraca.tools;

import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** The progress bars of the command line, on standard error. */
public final class ProgressBars {
    public static final int REFRESH_MILLIS = 200;
    private static final int LINE_WIDTH = 79;

    private ProgressBars() {}

    public static ProgressBar start(String task, long total) {
        return new ProgressBarBuilder()
                .setTaskName(task)
                .setInitialMax(total)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(REFRESH_MILLIS)
                // The default one asks JLine for a terminal, and warns where there is none.
                .setConsumer(new ConsoleProgressBarConsumer(System.err, LINE_WIDTH))
                .build();
    }
}
