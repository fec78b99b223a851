package org.ostraca.router.insight;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.ostraca.base.bson.Doc;

/** The memory of this process as the system counts it, with all that lies outside the heap. */
public final class ProcessSize {
    private ProcessSize() {}

    /** The {@code mem} section of {@code serverStatus}. Java has no call for the resident size, and only Linux a file. */
    public static Doc describe() {
        Doc size = Doc.doc().add("bits", 64);
        List<String> status;
        try {
            status = Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1);
        } catch (IOException e) {
            return size.add("supported", false);
        }
        addMegabytes(size, "resident", status, "VmRSS:");
        addMegabytes(size, "virtual", status, "VmSize:");
        return size.add("supported", true);
    }

    private static void addMegabytes(Doc size, String name, List<String> status, String label) {
        status.stream()
                .filter(line -> line.startsWith(label))
                .forEach(line -> size.addCount(name, Long.parseLong(line.replaceAll("\\D", "")) / 1024));
    }

    /** It may block. */
    public static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return InetAddress.getLoopbackAddress().getHostName();
        }
    }
}
