package dev.dovetail.bench;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Times the command {@code analyze}, with Java's start and the advice, on every module under a
 * folder. It ends with 1 if any takes longer than a limit, or ends in an internal error.
 */
public final class AnalyzeBenchmark {
  private static final Pattern MODULE =
      Pattern.compile(".*(\\.hlo|after_optimizations\\.txt)(\\.pb)?(\\.gz)?");

  /** The command's exit code for input that it refuses. Higher ones are its own failures. */
  private static final int REFUSED = 2;

  private record Run(Path module, double seconds, int exitCode) {
    boolean fails(double limitSeconds) {
      return seconds > limitSeconds || exitCode > REFUSED;
    }

    String line() {
      String outcome =
          exitCode == 0 ? "" : exitCode == REFUSED ? " (refused)" : " (exit code " + exitCode + ")";
      return String.format(Locale.ROOT, "%6.2f s  %s%s", seconds, module, outcome);
    }
  }

  private AnalyzeBenchmark() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    if (arguments.length != 3) {
      System.err.println("usage: AnalyzeBenchmark LAUNCHER FOLDER LIMIT_SECONDS");
      System.exit(2);
    }
    String launcher = arguments[0];
    double limitSeconds = Double.parseDouble(arguments[2]);
    List<Path> modules = modules(Path.of(arguments[1]));
    // A checkout's launcher builds on its first call.
    if (modules.isEmpty() || run(launcher, "--version") != 0) {
      System.err.println("error: the folder must hold a module, and the launcher must start");
      System.exit(2);
    }
    var runs = new ArrayList<Run>();
    for (Path module : modules) {
      long began = System.nanoTime();
      int exitCode = run(launcher, "analyze", module.toString(), "--json");
      runs.add(new Run(module, (System.nanoTime() - began) / 1e9, exitCode));
      System.out.println(runs.getLast().line());
    }
    List<Run> failed = runs.stream().filter(run -> run.fails(limitSeconds)).toList();
    Run slowest = runs.stream().max(Comparator.comparingDouble(Run::seconds)).orElseThrow();
    System.out.println("\nThe slowest of " + runs.size() + " modules:\n" + slowest.line());
    System.out.println(failed.size() + " failed or took over " + limitSeconds + " s.");
    failed.forEach(run -> System.out.println(run.line()));
    System.exit(failed.isEmpty() ? 0 : 1);
  }

  private static List<Path> modules(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      return files
          .filter(file -> Files.isRegularFile(file) && MODULE.matcher(file.toString()).matches())
          .sorted()
          .toList();
    }
  }

  private static int run(String... command) throws IOException, InterruptedException {
    return new ProcessBuilder(command)
        .redirectOutput(Redirect.DISCARD)
        .redirectError(Redirect.DISCARD)
        .start()
        .waitFor();
  }
}
