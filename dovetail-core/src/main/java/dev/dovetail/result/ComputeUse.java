package dev.dovetail.result;

import java.util.List;

/**
 * Where one device's compute goes. Each list adds up to the step's compute, largest part first.
 *
 * @param flop the floating-point operations of its matrix products, convolutions and attention
 * @param flopUtilization the share of the step, from 0 to 1, that those would take at the GPU's
 *     peak
 * @param kinds by kind of kernel: matmul, attention, convolution, copy or other
 * @param scopes by named scope; the name is empty outside any
 * @param phases by phase: forward, backward, recomputed, or update for all outside the gradient;
 *     unknown in a module without names
 * @param lines by {@code file:line}; the name is empty where the module does not say
 */
public record ComputeUse(
    double flop,
    double flopUtilization,
    List<Part> kinds,
    List<Part> scopes,
    List<Part> phases,
    List<Part> lines) {
  /** Copies the lists. */
  public ComputeUse {
    kinds = List.copyOf(kinds);
    scopes = List.copyOf(scopes);
    phases = List.copyOf(phases);
    lines = List.copyOf(lines);
  }

  /**
   * Some kernels of a step.
   *
   * @param name what they have in common
   * @param timeMicros their time, with the gaps between them and what collectives slow them by
   * @param floorMicros their time if each ran at the GPU's peak of arithmetic or memory bandwidth
   * @param bound which of the two sets most of the floor
   * @param executions how many kernels run
   * @param exposedMicros how long the compute stream waits for the collectives and copies that
   *     belong with them; 0 for a kind of kernel
   */
  public record Part(
      String name,
      double timeMicros,
      double floorMicros,
      Bound bound,
      long executions,
      double exposedMicros) {}
}
