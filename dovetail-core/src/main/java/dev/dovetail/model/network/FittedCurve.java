package dev.dovetail.model.network;

import java.util.function.DoubleUnaryOperator;

/**
 * Time within a domain: a latency, a term for the ramp up to full rate, and the bytes at that rate.
 *
 * @param rampMicros what the ramp adds at 1 MB; it grows with the square root of the size
 */
public record FittedCurve(double latencyMicros, double rampMicros, double gigabytesPerSecond)
    implements DoubleUnaryOperator {
  @Override
  public double applyAsDouble(double bytes) {
    return latencyMicros + rampMicros * Math.sqrt(bytes / 1e6) + bytes / (gigabytesPerSecond * 1e3);
  }
}
