package dev.dovetail.result;

import java.util.Locale;

/**
 * One change that is worth making.
 *
 * @param kind what it is about
 * @param finding what is wrong, with its figures
 * @param action what to change
 * @param source the {@code file:line} to change; empty if the module does not say
 * @param savedMicros by how much it alone is predicted to shorten the step; negative if it costs
 *     time
 * @param savedBytes by how much it alone is predicted to lower the peak; negative if it needs
 *     memory, and 0 if that is not predicted
 */
public record Advice(
    Kind kind, String finding, String action, String source, double savedMicros, long savedBytes) {
  /** What advice can be about. */
  public enum Kind {
    /** Let Dovetail rewrite and reorder the module. */
    OPTIMIZE,
    /** Devices repeat each other's work, or hold an activation whole. */
    SHARDING,
    /** Attention's scores go through memory. */
    ATTENTION,
    /** Arrays are copied, as out of a scan's stack. */
    COPIES,
    /** Spare memory could hold what is computed again. */
    RECOMPUTATION,
    /** A result could take the place of an argument. */
    DONATION,
    /** Collectives are too small to use their links. */
    SMALL_COLLECTIVES,
    /** The step does not fit. */
    MEMORY;

    /** The name in JSON. */
    public String text() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
