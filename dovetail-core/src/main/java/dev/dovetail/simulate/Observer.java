package dev.dovetail.simulate;

/** Hears what one device does in the {@link Simulator}. */
interface Observer {
  Observer NONE = new Observer() {};

  /** All that came before only led up to a steady state. */
  default void restarted(double nowMicros) {}

  /** The compute stream comes to a site. */
  default void reached(ThunkRef site, double nowMicros) {}

  /** A kernel, a transfer, or a whole loop or call has run in one of the {@link Lanes}. */
  default void worked(ThunkRef site, int lane, double beginMicros, double endMicros) {}

  /** The compute stream has waited for the work of a site. */
  default void stalled(ThunkRef site, double beginMicros, double endMicros) {}

  /** A stretch of a loop begins that may turn out to recur. */
  default Period mark(double nowMicros) {
    return (_, _, _) -> {};
  }

  /** What has happened since a mark. */
  interface Period {
    /** It happens so many times more, from now on, without being simulated. */
    void recurs(ThunkRef loop, double nowMicros, long times);
  }
}
