package dev.dovetail.simulate;

/** Hears what a {@link BlockRun} does, on that run's clock. */
interface RunObserver {
  RunObserver NONE = new RunObserver() {};

  /** An execution begins. Only the last one counts: any before it lead up to the steady state. */
  default void began(double nowMicros) {}

  /** A start's work has its place on a stream. */
  default void queued(int id, int stream, double beginMicros) {}

  /** The compute stream waits for the work of a start or a plain collective. */
  default void stalled(int id, double fromMicros, double untilMicros) {}

  /** The compute stream is past a step. */
  default void passed(int id, double nowMicros) {}
}
