package dev.dovetail.cli;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.Report;
import dev.dovetail.cost.Profile;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.report.DiffReport;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.Difference;
import dev.dovetail.result.Prediction;
import dev.dovetail.util.Units;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "diff",
    description = "Show what changed in time, exposure, memory and collectives.",
    footer = {
      "",
      "Exits with 1 if a --fail-over limit is passed.",
      "",
      "Examples:",
      "  dovetail diff examples/fsdp-32.hlo.gz faster.hlo",
      "  dovetail diff main-dump branch-dump --fail-over 2 --html diff.html"
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DiffCommand implements Callable<Integer> {
  /** Sums of the same costs in another order differ by less than this share. */
  private static final double ROUNDING = 1e-9;

  @Spec private CommandSpec spec;

  @Parameters(index = "0", paramLabel = "BEFORE", description = ModuleInput.DESCRIPTION)
  private Path beforeModule;

  @Parameters(index = "1", paramLabel = "AFTER", description = "The module to compare with it.")
  private Path afterModule;

  @Option(
      names = "--fail-over",
      paramLabel = "PERCENT",
      converter = Percent.class,
      description = "Fail if the predicted step grows by more than this.")
  private @Nullable BigDecimal stepLimit;

  @Option(
      names = "--fail-over-memory",
      paramLabel = "PERCENT",
      converter = Percent.class,
      description = "Fail if the peak memory grows by more than this.")
  private @Nullable BigDecimal memoryLimit;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Write a web page that shows both modules.")
  private @Nullable Path page;

  @Mixin private JobOptions job = new JobOptions();

  @Option(
      names = "--after-profile",
      paramLabel = "PGLE",
      description = "Measured costs for AFTER, where its names differ from those in --profile.")
  private @Nullable Path afterProfile;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  public Integer call() {
    Console console = Main.console(spec);
    if (ModuleInput.isStandardInput(beforeModule) && ModuleInput.isStandardInput(afterModule)) {
      throw new InvalidInputException(
          Position.NONE, "only one of BEFORE and AFTER can be standard input");
    }
    if (page != null) {
      job.requireWritable(
          page,
          Stream.of(beforeModule, afterModule, afterProfile)
              .filter(Objects::nonNull)
              .toArray(Path[]::new));
    }
    Difference difference;
    try (var progress = Progress.start(console, "Comparing", 3)) {
      progress.step(beforeModule.toString());
      Report before = report(beforeModule, null, console);
      progress.step(afterModule.toString());
      Report after = report(afterModule, afterProfile, console);
      progress.step("matching collectives");
      difference = Dovetail.diff(before, after);
      new Outputs().add(page, () -> before.html(after)).write();
    }
    console.notes(notes(difference));
    List<String> failures = failures(difference);
    int exitCode =
        console.finish(
            json ? DiffReport.json(difference, failures) : DiffReport.text(difference),
            failures.isEmpty() ? ExitCodes.SUCCESS : ExitCodes.FINDING);
    failures.forEach(failure -> console.warn("regression: " + failure));
    return exitCode;
  }

  private Report report(Path module, @Nullable Path profile, Console console) {
    JobOptions.Loaded loaded = job.load(module, console);
    Options options = loaded.options();
    return Dovetail.report(
        loaded.module(), profile == null ? options : options.withProfile(Profile.read(profile)));
  }

  private static List<String> notes(Difference difference) {
    Analysis before = difference.before();
    Analysis after = difference.after();
    var notes = new ArrayList<String>();
    before
        .notes()
        .forEach(note -> notes.add((after.notes().contains(note) ? "" : "BEFORE: ") + note));
    after.notes().stream()
        .filter(note -> !before.notes().contains(note))
        .forEach(note -> notes.add("AFTER: " + note));
    if (!hardware(before).equals(hardware(after))) {
      notes.add("BEFORE runs on " + hardware(before) + ", but AFTER on " + hardware(after) + ".");
    }
    if (!unprofiled(before).equals(unprofiled(after))) {
      notes.add(
          "The two are not profiled alike, so part of the change may come from the costs' sources."
              + " A profile goes by names, which change between compiles: see --after-profile.");
    }
    return notes;
  }

  private static String hardware(Analysis analysis) {
    return analysis.devices() + " x " + analysis.cluster();
  }

  /** Empty if there is no profile. Unrolled copies count once. */
  private static Optional<Long> unprofiled(Analysis analysis) {
    return analysis
        .coverage()
        .map(coverage -> coverage.missing().stream().map(Profile::originalName).distinct().count());
  }

  private List<String> failures(Difference difference) {
    Prediction before = difference.before().prediction();
    Prediction after = difference.after().prediction();
    return Stream.of(
            failure(
                "predicted step", before.stepMicros(), after.stepMicros(), stepLimit, Units::time),
            failure(
                "peak memory",
                (double) before.peakBytes(),
                (double) after.peakBytes(),
                memoryLimit,
                bytes -> Units.bytes((long) bytes)))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> failure(
      String what,
      double before,
      double after,
      @Nullable BigDecimal limitPercent,
      DoubleFunction<String> unit) {
    if (limitPercent == null
        || after <= before * (1 + limitPercent.doubleValue() / 100 + ROUNDING)) {
      return Optional.empty();
    }
    return Optional.of(
        "the %s grew from %s to %s, which is more than the %s%% allowed"
            .formatted(what, unit.apply(before), unit.apply(after), limitPercent.toPlainString()));
  }

  static final class Percent implements ITypeConverter<BigDecimal> {
    @Override
    public BigDecimal convert(String text) {
      if (!text.matches("(\\d+(\\.\\d*)?|\\.\\d+)%?")) {
        throw new TypeConversionException(
            "expected a percentage of 0 or more, such as 2 or 0.5%, not '" + text + "'");
      }
      return new BigDecimal(text.replace("%", ""));
    }
  }
}
