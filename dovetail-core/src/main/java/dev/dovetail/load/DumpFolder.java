package dev.dovetail.load;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.Collectives;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.io.FileErrors;
import dev.dovetail.io.InputFile;
import dev.dovetail.plan.HiddenPeers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The module that matters in an {@code --xla_dump_to} folder: the optimized one that communicates
 * most.
 */
public record DumpFolder(DumpFiles files, HloModule module, int candidates) {
  /** {@code --xla_dump_hlo_to_subfolder} writes FOLDER/MODULE/HOST_PID/FILE. */
  private static final int SUBFOLDER_DEPTH = 3;

  public static DumpFolder open(Path folder, boolean verify) {
    List<DumpFiles> candidates = candidates(folder);
    record Weighed(DumpFolder dump, double bytes) {}
    return candidates.stream()
        .map(files ->
            new DumpFolder(
                files, ModuleReader.read(InputFile.read(files.file()), verify), candidates.size()))
        .map(dump -> new Weighed(dump, candidates.size() == 1 ? 0 : communicatedBytes(dump.module)))
        .max(
            Comparator.comparingDouble(Weighed::bytes)
                .thenComparingInt(each -> each.dump.module.computations().size()))
        .map(Weighed::dump)
        .orElseThrow();
  }

  /** Every optimized module in a folder, in the order in which they were compiled. */
  public static List<DumpFiles> candidates(Path folder) {
    List<DumpFiles> flat = optimized(folder, 1);
    List<DumpFiles> found =
        preferring(
            DumpFiles::isText,
            preferring(
                DumpFiles::isForGpu, flat.isEmpty() ? optimized(folder, SUBFOLDER_DEPTH) : flat));
    if (found.isEmpty()) {
      throw new InvalidInputException(
          Position.of(folder.toString()),
          "this folder holds no *gpu_after_optimizations.txt; run with"
              + " XLA_FLAGS=--xla_dump_to=FOLDER, and with JAX's compilation cache off");
    }
    if (!flat.isEmpty()) {
      return found;
    }
    // Each host has a copy of each module.
    var distinct = new ArrayList<DumpFiles>();
    for (DumpFiles files : found) {
      if (distinct.stream().noneMatch(files::isCopyOf)) {
        distinct.add(files);
      }
    }
    return distinct;
  }

  /** Whether a module has anything to do with other devices. */
  public static boolean mayCommunicate(HloModule module) {
    return module.computations().stream()
        .flatMap(computation -> computation.instructions().stream())
        .anyMatch(instruction ->
            HiddenPeers.isOpaque(instruction)
                || !Collectives.within(module, instruction).isEmpty());
  }

  private static List<DumpFiles> optimized(Path folder, int depth) {
    // The dot lets the folder itself be a link.
    Path start = folder.resolve(".");
    try (Stream<Path> files = Files.walk(start, depth)) {
      return files
          .map(file -> folder.resolve(start.relativize(file)))
          .sorted()
          .flatMap(file -> DumpFiles.of(file).stream())
          .toList();
    } catch (IOException e) {
      throw FileErrors.cannot("read", folder.toString(), e);
    } catch (UncheckedIOException e) {
      throw FileErrors.cannot("read", folder.toString(), requireNonNull(e.getCause()));
    }
  }

  private static List<DumpFiles> preferring(Predicate<DumpFiles> wanted, List<DumpFiles> all) {
    return all.stream().anyMatch(wanted) ? all.stream().filter(wanted).toList() : all;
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
              (double) LoopAnnotations.of(instruction).tripCount().orElse(1)
                  * instruction.calledComputations().stream()
                      .mapToDouble(name -> bytes.getOrDefault(name, 0.0))
                      .sum();
        }
      }
      bytes.put(computation.name(), total);
    }
    return bytes.getOrDefault(module.entry().name(), 0.0);
  }
}
