package dev.dovetail.eval;

import dev.dovetail.hlo.Instruction;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;

/**
 * The annotations that a GPU obeys, and that a run has found to contradict the instructions. Each
 * is told once, at its earliest iteration, whichever thread comes first. Thread-safe.
 */
public final class StaleAnnotations {
  private record Annotation(int line, String instruction, String name) {}

  private record Sighting(long iteration, String note) {}

  private static final Comparator<Sighting> EARLIEST =
      Comparator.comparingLong(Sighting::iteration).thenComparing(Sighting::note);

  private final Map<Annotation, Sighting> sightings = new ConcurrentHashMap<>();

  /** A sentence for each, in the module's order. */
  public List<String> notes() {
    return sightings.entrySet().stream()
        .sorted(
            Map.Entry.comparingByKey(
                Comparator.comparingInt(Annotation::line)
                    .thenComparing(Annotation::instruction)
                    .thenComparing(Annotation::name)))
        .map(entry -> entry.getValue().note)
        .toList();
  }

  void add(Instruction instruction, String name, long iteration, String contradiction) {
    int line = instruction.position().line();
    String note =
        "The "
            + name
            + " of "
            + instruction
            + (line > 0 ? " (line " + line + ")" : "")
            + " is not true: "
            + contradiction;
    sightings.merge(
        new Annotation(line, instruction.name(), name),
        new Sighting(iteration, note),
        BinaryOperator.minBy(EARLIEST));
  }
}
