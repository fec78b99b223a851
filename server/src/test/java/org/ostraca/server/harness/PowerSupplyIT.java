package org.ostraca.server.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class PowerSupplyIT {
    @Test
    void leavesOfEachFileWhatWasSynced(@TempDir Path folder) throws IOException {
        Path data = Files.createDirectory(folder.resolve("data"));
        PowerSupply power = new PowerSupply(data);
        String writes = """
        printf synced | dd of=changed conv=fsync
        printf XX | dd of=changed conv=notrunc
        printf later | dd of=changed conv=notrunc oflag=append
        printf lost | dd of=new
        printf kept | dd of=../outside
        """;
        assertThat(Checkout.run(data, power.environment(), "sh", "-ec", writes).status())
                .isZero();
        assertThat(data.resolve("changed")).hasContent("XXncedlater");

        assertThat(power.cut(changes -> 0)).isEqualTo(3);

        assertThat(data.resolve("changed")).hasContent("synced");
        assertThat(data.resolve("new")).isEmptyFile();
        assertThat(folder.resolve("outside")).hasContent("kept");
    }
}
