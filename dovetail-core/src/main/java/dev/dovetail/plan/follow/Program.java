package dev.dovetail.plan.follow;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Itineraries with a time for each step, for the machine's clock. */
public record Program(Itineraries itineraries, Function<Block, double[]> stepMicros) {
  public static List<List<Event>> matchingTraces(
      Plan plan, Marks marks, int firstDevice, int deviceLimit) {
    return IntStream.range(firstDevice, deviceLimit)
        .mapToObj(Itineraries.matching(List.of(plan), marks, Set.of())::of)
        .toList();
  }

  public static Program timedTraces(Plan plan, Function<Block, double[]> stepMicros) {
    Function<Block, double[]> micros =
        block ->
            block.index() < plan.blocks().size()
                ? stepMicros.apply(block)
                : new double[block.size()];
    return new Program(
        Itineraries.timed(plan, block -> Arrays.stream(micros.apply(block)).sum()), micros);
  }
}
