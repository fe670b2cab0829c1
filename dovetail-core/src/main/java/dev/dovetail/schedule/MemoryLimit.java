package dev.dovetail.schedule;

/**
 * The most device memory that an order may need.
 *
 * @param bytes the limit on XLA's count
 * @param newOrderBytes the limit on our prediction of that count, which leaves room for its error
 * @param isStated whether the user set it
 */
public record MemoryLimit(long bytes, long newOrderBytes, boolean isStated) {
  public static final MemoryLimit NONE = new MemoryLimit(Long.MAX_VALUE, Long.MAX_VALUE, false);

  /** Our usual error: XLA breaks some ties of the packing differently. */
  private static final double USUAL_ERROR = 0.005;

  /** More than the worst error seen; docs/benchmarks.md has the figures. */
  private static final double WORST_ERROR = 0.03;

  /** Room for arrays that live beside the module, such as the next batch. */
  private static final double OTHER_ARRAYS_SHARE = 0.1;

  /** A user's limit. What needs no more than a given order that fits also fits. */
  public static MemoryLimit stated(long bytes, long givenPeakBytes) {
    long margined = less(USUAL_ERROR, bytes);
    return new MemoryLimit(
        bytes, givenPeakBytes <= bytes ? Math.max(margined, givenPeakBytes) : margined, true);
  }

  /**
   * The default, under which a job that ran in the given order must still run. One that needs more
   * than the pool has been given another, of which it is only known that it holds the given order.
   */
  public static MemoryLimit ofPool(long poolBytes, long givenPeakBytes) {
    long bytes = Math.max(givenPeakBytes, less(OTHER_ARRAYS_SHARE, poolBytes));
    return new MemoryLimit(
        bytes, givenPeakBytes > poolBytes ? bytes : less(WORST_ERROR, bytes), false);
  }

  private static long less(double share, long bytes) {
    return (long) ((double) bytes * (1 - share));
  }
}
