package dev.dovetail.result;

import java.util.List;
import java.util.Locale;

/**
 * The parts of one device's step. Each list has its largest part first.
 *
 * @param compute the kernels
 * @param memory the memory
 * @param collectiveGroups like collectives, the most exposed first
 * @param openLoops the loops whose count the module does not show; first those that count once
 * @param unknownKernels the custom calls whose time is a guess
 */
public record Breakdown(
    ComputeUse compute,
    MemoryUse memory,
    List<CollectiveGroup> collectiveGroups,
    List<OpenLoop> openLoops,
    List<UnknownKernel> unknownKernels) {
  /** Copies the lists. */
  public Breakdown {
    collectiveGroups = List.copyOf(collectiveGroups);
    openLoops = List.copyOf(openLoops);
    unknownKernels = List.copyOf(unknownKernels);
  }

  /**
   * A loop whose count the module does not show.
   *
   * @param name its instruction
   * @param source its {@code file:line}, or empty
   * @param trips the count that the prediction takes
   * @param basis where that count comes from
   * @param iterationMicros the time of one iteration
   * @param totalMicros the time of all its iterations in a step
   */
  public record OpenLoop(
      String name,
      String source,
      long trips,
      Basis basis,
      double iterationMicros,
      double totalMicros) {
    /** Where a count comes from. */
    public enum Basis {
      /** The loop's counter allows no more, and its data may end it sooner. */
      BOUND,
      /** Nothing tells, so it is 1. */
      ASSUMED,
      /** The user gave it. */
      GIVEN;

      /** The name in JSON. */
      public String text() {
        return name().toLowerCase(Locale.ROOT);
      }
    }
  }

  /**
   * The calls of one custom kernel from one line. They count only for the bytes that they move.
   *
   * @param target the custom call's target
   * @param name that of a Pallas kernel, or else the target
   * @param source its {@code file:line}, or empty
   * @param executions how often they run in a step
   * @param timeMicros the time guessed for them all
   * @param isUnbounded whether it runs the user's own code, so that its real time may be any
   */
  public record UnknownKernel(
      String target,
      String name,
      String source,
      long executions,
      double timeMicros,
      boolean isUnbounded) {}
}
