package dev.dovetail.optimize;

import dev.dovetail.memory.Orders;
import dev.dovetail.schedule.Thrift;

/**
 * A draft's step in some orders: on its cluster, and on ones where kernels suffer little and much
 * from the collectives beside them.
 */
record Forecast(
    Orders orders, long peakBytes, double micros, double lightMicros, double heavyMicros) {
  /** One figure to rank orders by. */
  double meanMicros() {
    return (micros + lightMicros + heavyMicros) / 3;
  }

  /** Whether this is faster than another under any contention, and by enough for its memory. */
  boolean paysAgainst(Forecast other) {
    return micros < other.micros
        && lightMicros < other.lightMicros
        && heavyMicros < other.heavyMicros
        && Thrift.isWorthIt(meanMicros(), peakBytes, other.meanMicros(), other.peakBytes);
  }
}
