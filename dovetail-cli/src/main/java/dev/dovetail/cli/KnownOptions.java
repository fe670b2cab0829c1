package dev.dovetail.cli;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.Report;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.load.TripCounts;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options for what the user knows of a job, and its module does not show. */
final class KnownOptions {
  @Option(
      names = "--trip-count",
      paramLabel = "[LOOP=]N",
      converter = TripCount.class,
      description =
          "How often a loop of unknown count runs. LOOP is its name or its source line; without"
              + " one, N holds for all. May be repeated.")
  private List<Trips> trips = new ArrayList<>();

  @Option(
      names = "--kernel-time",
      paramLabel = "TARGET=TIME",
      converter = KernelTime.class,
      description =
          "The time of each custom call with this target or name, such as mosaic_gpu_v2=550us. May"
              + " be repeated.")
  private List<Time> times = new ArrayList<>();

  record Trips(String loop, long count) {}

  record Time(String target, double micros) {}

  static final class TripCount implements ITypeConverter<Trips> {
    @Override
    public Trips convert(String text) {
      int equals = text.lastIndexOf('=');
      return new Trips(
          equals < 0 ? TripCounts.OTHERS : name(text.substring(0, equals)),
          new Converters.Count().convert(text.substring(equals + 1)));
    }
  }

  static final class KernelTime implements ITypeConverter<Time> {
    @Override
    public Time convert(String text) {
      int equals = text.lastIndexOf('=');
      if (equals < 1) {
        throw new TypeConversionException(
            "expected a target and a time in us, ms or s, such as mosaic_gpu_v2=550us, not '"
                + text
                + "'");
      }
      return new Time(
          name(text.substring(0, equals)),
          new Converters.Time().convert(text.substring(equals + 1)));
    }
  }

  private static String name(String typed) {
    return typed.replaceFirst("^%", "");
  }

  /** Predicts modules under these options, and remembers which of them had a use. */
  final class Applied {
    private final TripCounts counts =
        new TripCounts(
            trips.stream()
                .collect(Collectors.toMap(Trips::loop, Trips::count, (_, later) -> later)));
    private final Map<String, Double> microsByTarget =
        times.stream().collect(Collectors.toMap(Time::target, Time::micros, (_, later) -> later));
    private final Set<String> usedTargets = ConcurrentHashMap.newKeySet();

    Report report(HloModule module, Options options) {
      return Dovetail.report(counts.applyTo(module), priced(options));
    }

    String profile(HloModule module, Options options) {
      return Dovetail.profile(counts.applyTo(module), priced(options));
    }

    private Options priced(Options options) {
      return times.isEmpty()
          ? options
          : options.withCostModel((_, instruction) -> micros(instruction));
    }

    private OptionalDouble micros(Instruction instruction) {
      return Stream.of(
              instruction.name(), OpNames.ofCall(instruction), instruction.customCallTarget())
          .filter(
              key -> instruction.opcode() == Opcode.CUSTOM_CALL && microsByTarget.containsKey(key))
          .mapToDouble(key -> {
            usedTargets.add(key);
            return microsByTarget.getOrDefault(key, 0.0);
          })
          .findFirst();
    }

    void requireAllUsed() {
      counts.requireAllUsed();
      List<String> unused =
          times.stream().map(Time::target).filter(target -> !usedTargets.contains(target)).toList();
      if (!unused.isEmpty()) {
        throw new InvalidInputException(
            Position.NONE,
            "--kernel-time names "
                + Units.some(unused)
                + ", but no custom call has that target or name");
      }
    }
  }

  Applied apply() {
    return new Applied();
  }
}
