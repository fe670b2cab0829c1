package dev.dovetail.diff;

import dev.dovetail.result.Breakdown;
import dev.dovetail.result.ComputeUse;
import dev.dovetail.result.Difference.MemoryChange;
import dev.dovetail.result.Difference.TimeChange;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Says which parts of the compute and the memory differ between two steps. */
final class PartChanges {
  /** Sums of the same times in another order differ by less than this share. */
  private static final double ROUNDING = 1e-9;

  private final Breakdown before;
  private final Breakdown after;
  private final MovedLines moved;

  PartChanges(Breakdown before, Breakdown after) {
    this.before = before;
    this.after = after;
    moved = new MovedLines(before.compute().lines(), after.compute().lines());
  }

  List<TimeChange> kinds() {
    return times(before.compute().kinds(), after.compute().kinds(), name -> name);
  }

  List<TimeChange> lines() {
    return times(before.compute().lines(), after.compute().lines(), moved::later);
  }

  List<MemoryChange> memory() {
    Stream<MemoryChange> sides =
        Stream.concat(
            before.memory().lines().stream()
                .map(part ->
                    new MemoryChange(part.kind(), moved.later(part.source()), part.bytes(), 0)),
            after.memory().lines().stream()
                .map(part -> new MemoryChange(part.kind(), part.source(), 0, part.bytes())));
    return merged(
            sides,
            side -> List.of(side.kind(), side.source()),
            (one, other) ->
                new MemoryChange(
                    one.kind(),
                    one.source(),
                    one.beforeBytes() + other.beforeBytes(),
                    one.afterBytes() + other.afterBytes()))
        .filter(change -> change.addedBytes() != 0)
        .sorted(Comparator.comparingLong(change -> -Math.abs(change.addedBytes())))
        .toList();
  }

  private static List<TimeChange> times(
      List<ComputeUse.Part> before, List<ComputeUse.Part> after, UnaryOperator<String> later) {
    Stream<TimeChange> sides =
        Stream.concat(
            before.stream()
                .map(part ->
                    new TimeChange(
                        later.apply(part.name()), part.timeMicros() + part.exposedMicros(), 0)),
            after.stream()
                .map(part ->
                    new TimeChange(part.name(), 0, part.timeMicros() + part.exposedMicros())));
    return merged(
            sides,
            TimeChange::name,
            (one, other) ->
                new TimeChange(
                    one.name(),
                    one.beforeMicros() + other.beforeMicros(),
                    one.afterMicros() + other.afterMicros()))
        .filter(change -> Math.abs(change.addedMicros()) > ROUNDING * change.beforeMicros())
        .sorted(Comparator.comparingDouble(change -> -Math.abs(change.addedMicros())))
        .toList();
  }

  private static <T> Stream<T> merged(
      Stream<T> sides, Function<T, Object> key, BinaryOperator<T> sum) {
    return sides
        .collect(Collectors.toMap(key, side -> side, sum, LinkedHashMap::new))
        .values()
        .stream();
  }
}
