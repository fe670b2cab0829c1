package dev.dovetail;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dovetail.cost.Estimator;
import dev.dovetail.cost.Profile;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Small modules, shared data and golden files for tests. */
public final class Fixtures {
  public static final Path EXAMPLES = Path.of("../examples");
  public static final String ADD =
      "add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT s = f32[] add(a, b) }\n";

  private static final Path SHARED = Path.of("../../shared");

  private Fixtures() {}

  /** A scheduled module for 4 devices. In the text, $ALL stands for a group of all of them. */
  public static HloModule module(String header, String callees, String entry) {
    return Dovetail.parse(
        ("HloModule test, is_scheduled=true, num_partitions=4"
                + header
                + "\n"
                + ADD
                + callees
                + "\nENTRY main {\n"
                + entry
                + "}\n")
            .replace(
                "$ALL", "channel_id=1, replica_groups={{0,1,2,3}}, use_global_device_ids=true"));
  }

  public static HloModule module(String entry) {
    return module("", "", entry);
  }

  /** Options under which only the listed instructions, as in "a=1 b=2", take time. */
  public static Options costing(String costs) {
    String text =
        Arrays.stream(costs.trim().split(" +"))
            .map(pair -> pair.split("="))
            .map(pair -> "costs { name: \"" + pair[0] + "\" cost_us: " + pair[1] + " }")
            .collect(joining("\n"));
    return Options.defaults()
        .withProfile(Profile.parse(text))
        .withEstimator(Estimator.NONE)
        .withContention(false);
  }

  public static List<String> names(Computation computation) {
    return computation.instructions().stream().map(Instruction::name).toList();
  }

  /** A folder of the shared test data. The test is skipped without it. */
  public static Path shared(String folder) {
    assumeTrue(Files.isDirectory(SHARED), "the shared test data is not beside the checkout");
    return SHARED.resolve(folder);
  }

  public static List<Path> files(Path folder, String pattern) throws IOException {
    try (Stream<Path> files = Files.walk(folder.toRealPath())) {
      List<Path> found =
          files.filter(file -> file.getFileName().toString().matches(pattern)).sorted().toList();
      assertThat(found).isNotEmpty();
      return found;
    }
  }

  /** The shared modules, less those of cases/faults, of which many are wrong on purpose. */
  public static List<Path> soundModules(String folder, String namePattern) throws IOException {
    return files(shared(folder), namePattern + "\\.hlo(\\.gz)?").stream()
        .filter(file -> !file.toString().contains("/cases/faults/"))
        .toList();
  }

  /** Compares with a golden file; -Dgolden.update=true rewrites it. */
  public static void assertGolden(Path golden, String actual) throws IOException {
    if (Boolean.getBoolean("golden.update")) {
      Files.writeString(golden, actual);
    }
    assertThat(actual).isEqualTo(Files.readString(golden));
  }
}
