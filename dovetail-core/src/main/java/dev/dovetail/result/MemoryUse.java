package dev.dovetail.result;

import java.util.List;
import java.util.Locale;

/**
 * What one device holds when it holds the most.
 *
 * @param peakBytes what XLA's buffer assignment totals, with the gaps that its packing leaves
 * @param poolBytes the memory that JAX gives XLA
 * @param deviceBytes the memory that the device has
 * @param liveBytes the arrays that are live at the peak
 * @param at the instruction that runs then
 * @param kinds the live bytes by kind, largest first; their source is empty
 * @param lines the live bytes by kind and source, or by shape where there is no source, largest
 *     first
 */
public record MemoryUse(
    long peakBytes,
    long poolBytes,
    long deviceBytes,
    long liveBytes,
    String at,
    List<Part> kinds,
    List<Part> lines) {
  /** Copies the lists. */
  public MemoryUse {
    kinds = List.copyOf(kinds);
    lines = List.copyOf(lines);
  }

  /** Whether the step fits in JAX's pool. */
  public boolean fits() {
    return peakBytes <= poolBytes;
  }

  /**
   * Some live arrays.
   *
   * @param kind what they are
   * @param source the {@code file:line} that makes them, or the name of an argument; or empty
   * @param bytes their size
   * @param arrays their number
   * @param largest the shape of the largest
   */
  public record Part(Kind kind, String source, long bytes, int arrays, String largest) {}

  /** What an array is to a training step. */
  public enum Kind {
    /** An argument that is not the batch, or the result that replaces one. */
    STATE("weights and optimizer state"),
    /** The batch, and what the model computes from it on its way forward and back. */
    ACTIVATION("activations"),
    /** Gradients of weights, gathered and converted weights, and scratch space. */
    TEMPORARY("temporaries");

    private final String description;

    Kind(String description) {
      this.description = description;
    }

    /** The name in JSON. */
    public String text() {
      return name().toLowerCase(Locale.ROOT);
    }

    /** The kind in a few words. */
    public String description() {
      return description;
    }
  }
}
