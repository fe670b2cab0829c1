package dev.dovetail.schedule;

/** Memory is spent only for a gain. */
public final class Thrift {
  private static final double LEAST_GAIN = 0.002;
  private static final double FREE_RISE = 0.02;

  private Thrift() {}

  /** Whether an order gains enough over another for whatever more memory it needs. */
  public static boolean isWorthIt(
      double micros, long peakBytes, double otherMicros, long otherPeakBytes) {
    return peakBytes <= freeBytes(otherPeakBytes) || isGain(micros, otherMicros);
  }

  /** Whether a time is enough below another to pay for memory, or for a longer compilation. */
  public static boolean isGain(double micros, double otherMicros) {
    return micros <= otherMicros * (1 - LEAST_GAIN);
  }

  /** Whether a time is so near the best that memory should decide. */
  public static boolean isAsFast(double micros, double bestMicros) {
    return micros <= bestMicros * (1 + LEAST_GAIN / 2);
  }

  /** The most memory that needs no gain to justify it. */
  static long freeBytes(long peakBytes) {
    return (long) ((double) peakBytes * (1 + FREE_RISE));
  }
}
