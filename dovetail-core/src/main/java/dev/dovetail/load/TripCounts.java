package dev.dovetail.load;

import dev.dovetail.analysis.Loop;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.HeaderNotes;
import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * What the user knows of loops whose module does not show how often they run. A module with these
 * counts is only for predicting: a GPU would obey them.
 */
public final class TripCounts {
  /** Stands for every loop that is not named. */
  public static final String OTHERS = "";

  private static final String GIVEN_NOTE = "given_trips";

  private final Map<String, Long> byLoop;
  private final Set<String> unused;

  /**
   * The keys are instructions' names, source lines such as {@code model.py:12}, or {@link #OTHERS}.
   */
  public TripCounts(Map<String, Long> byLoop) {
    this.byLoop = Map.copyOf(byLoop);
    unused = new TreeSet<>(byLoop.keySet());
    unused.remove(OTHERS);
  }

  /** The loops whose count is not known, by name. */
  public static List<String> unknownIn(HloModule module) {
    return ControlFlow.computations(module).stream()
        .flatMap(computation ->
            unknownIn(module, computation).mapToObj(id -> computation.instruction(id).name()))
        .toList();
  }

  private static IntStream unknownIn(HloModule module, Computation computation) {
    return IntStream.range(0, computation.size())
        .filter(id ->
            computation.instruction(id).opcode() == Opcode.WHILE
                && Loop.of(module, computation, id).tripCount().isEmpty());
  }

  /**
   * The loops of a module that have their count from the user, and would run otherwise in a job.
   */
  public static Set<String> givenIn(HloModule module) {
    return HeaderNotes.get(module, GIVEN_NOTE)
        .map(names -> Set.copyOf(List.of(names.asString().split(" ", -1))))
        .orElse(Set.of());
  }

  public HloModule applyTo(HloModule module) {
    if (byLoop.isEmpty()) {
      return module;
    }
    var lines = new SourceLines(module);
    var given = new ArrayList<String>();
    var computations = new ArrayList<Computation>();
    for (Computation computation : module.computations()) {
      var instructions = new ArrayList<>(computation.instructions());
      unknownIn(module, computation)
          .forEach(id -> {
            Instruction loop = computation.instruction(id);
            String source = lines.nearest(computation, id);
            byLoop.keySet().stream()
                .filter(key ->
                    key.equals(OTHERS)
                        || key.equals(loop.name())
                        || ("/" + source).endsWith("/" + key))
                .max(
                    Comparator.comparing((String key) -> key.equals(loop.name()))
                        .thenComparingInt(String::length))
                .ifPresent(key -> {
                  unused.remove(key);
                  given.add(loop.name());
                  instructions.set(
                      id, LoopAnnotations.withTripCount(loop, byLoop.getOrDefault(key, 1L)));
                });
          });
      computations.add(
          instructions.equals(computation.instructions())
              ? computation
              : computation.withInstructions(instructions));
    }
    return given.isEmpty()
        ? module
        : HeaderNotes.add(
            module.withComputations(computations), GIVEN_NOTE, String.join(" ", given));
  }

  /** Refuses a count that no module so far has had a loop for. */
  public void requireAllUsed() {
    if (!unused.isEmpty()) {
      throw new InvalidInputException(
          Position.NONE,
          "--trip-count names "
              + Units.some(unused)
              + ", but no loop of unknown count has that name or source line");
    }
  }
}
