package dev.dovetail.load;

import dev.dovetail.collective.Collectives;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.BackendConfig;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.io.FileErrors;
import dev.dovetail.io.InputFile;
import dev.dovetail.io.SourceText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The module that matters in an {@code --xla_dump_to} folder: the optimized one that communicates
 * most.
 *
 * @param deviceName the GPU that XLA compiled for, if the folder says
 * @param xlaPeakBytes XLA's own count of the module's memory, if the folder has its report
 */
public record DumpFolder(
    Path file,
    HloModule module,
    int candidates,
    Optional<String> deviceName,
    OptionalLong xlaPeakBytes) {
  private static final Pattern OPTIMIZED =
      Pattern.compile(".*after_optimizations\\.(txt|hlo)(\\.gz)?");
  private static final Pattern DEVICE_NAME =
      Pattern.compile("(?m)^\\s*(?:name|device_description_str): \"(NVIDIA[^\"]*)\"");
  private static final Pattern TOTAL_BYTES = Pattern.compile("Total bytes[a-z ]*: (\\d{1,18})");

  public static DumpFolder open(Path folder, boolean verify) {
    List<Path> files;
    try (Stream<Path> listing = Files.list(folder)) {
      files = listing.sorted().toList();
    } catch (IOException e) {
      throw FileErrors.cannot("read", folder.toString(), e);
    }
    List<Path> optimized =
        files.stream()
            .filter(file -> !name(file).startsWith("._") && OPTIMIZED.matcher(name(file)).matches())
            .toList();
    List<Path> forGpu =
        optimized.stream().filter(file -> name(file).contains("gpu_after")).toList();
    List<Path> candidates = forGpu.isEmpty() ? optimized : forGpu;
    DumpFolder best = null;
    double most = -1;
    for (Path file : candidates) {
      HloModule module = ModuleReader.read(InputFile.read(file), verify);
      double bytes = candidates.size() == 1 ? 0 : communicatedBytes(module);
      if (bytes > most
          || (best != null
              && bytes == most
              && module.computations().size() > best.module.computations().size())) {
        most = bytes;
        String number = name(file).replaceFirst("(?<=\\.).*", "");
        String stem = name(file).replaceFirst("\\.(txt|hlo)(\\.gz)?$", "");
        Optional<String> device =
            find(
                files,
                name -> name.startsWith(number) && name.endsWith("gpu_target_config.pbtxt"),
                DEVICE_NAME);
        Optional<String> peak =
            find(files, name -> name.equals(stem + "-memory-usage-report.txt"), TOTAL_BYTES);
        best =
            new DumpFolder(
                file,
                module,
                candidates.size(),
                device,
                peak.map(digits -> OptionalLong.of(Long.parseLong(digits)))
                    .orElse(OptionalLong.empty()));
      }
    }
    if (best == null) {
      throw new InvalidInputException(
          Position.of(folder.toString()),
          "this folder holds no *gpu_after_optimizations.txt; run with"
              + " XLA_FLAGS=--xla_dump_to=FOLDER, and with JAX's compilation cache off");
    }
    return best;
  }

  private static double communicatedBytes(HloModule module) {
    var bytes = new HashMap<String, Double>();
    for (Computation computation : ControlFlow.computations(module)) {
      double total = 0;
      for (Instruction instruction : computation.instructions()) {
        total +=
            Collectives.within(module, instruction).stream()
                .mapToDouble(operation -> (double) operation.shape().byteSize())
                .sum();
        if (instruction.opcode().isControlFlow()) {
          total +=
              (double) BackendConfig.knownTripCount(instruction).orElse(1)
                  * instruction.calledComputations().stream()
                      .mapToDouble(name -> bytes.getOrDefault(name, 0.0))
                      .sum();
        }
      }
      bytes.put(computation.name(), total);
    }
    return bytes.getOrDefault(module.entry().name(), 0.0);
  }

  private static Optional<String> find(List<Path> files, Predicate<String> named, Pattern pattern) {
    return files.stream()
        .filter(file -> named.test(name(file)))
        .findFirst()
        .map(file -> pattern.matcher(SourceText.of(InputFile.read(file)).text()))
        .filter(Matcher::find)
        .map(found -> found.group(1));
  }

  private static String name(Path file) {
    return String.valueOf(file.getFileName());
  }
}
