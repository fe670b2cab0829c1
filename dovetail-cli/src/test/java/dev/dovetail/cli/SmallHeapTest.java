package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallHeapTest {
  @Test
  void moreDevicesThanTheHeapHoldsEndWithAMessage(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path module =
        Files.writeString(
            folder.resolve("sums.hlo"),
            """
            HloModule sums, is_scheduled=true, num_partitions=16384
            add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT sum = f32[] add(a, b) }
            ENTRY main {
              x = f32[8] parameter(0)
              start = f32[8] all-reduce-start(x), channel_id=1, replica_groups=[1,16384]<=[16384], use_global_device_ids=true, to_apply=add
              ROOT done = f32[8] all-reduce-done(start)
            }
            """);
    Process java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx48m",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "run",
                module.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(java.getInputStream().readAllBytes(), UTF_8);
    assertThat(java.waitFor()).as(output).isEqualTo(ExitCodes.BAD_INPUT);
    assertThat(output).contains("-Xmx").doesNotContain("java.lang");
  }
}
