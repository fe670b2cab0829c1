package dev.dovetail.fuzz;

import java.util.Locale;
import java.util.Optional;

/**
 * A promise that did not hold.
 *
 * @param stage whose module it did not hold for
 * @param result the text of that module, if the stage made one
 */
record Breach(Stage stage, Kind kind, String detail, Optional<String> result) {
  enum Stage {
    GIVEN,
    SCHEDULE,
    DECOMPOSE,
    /** Comes with the stage before it. */
    DECOMPOSE_AND_SCHEDULE,
    /** Mutants that the gate accepts. */
    GATE,
    /** With forced rewrites. */
    OPTIMIZE,
    /** Comes with the stage before it, whose loops are too short to be unrolled by a factor. */
    UNROLL_PARTLY
  }

  enum Kind {
    THROWS,
    SAFE_HANGS,
    DEADLOCK_FINISHES,
    /** A run and the oracle disagree on whether it ends. */
    RUN_ENDS_OTHERWISE,
    /** A run and the oracle disagree on the numbers, as when an order is not safe in place. */
    RUN_GIVES_OTHER_NUMBERS,
    /** A run hangs, but not as {@code check} tells it. */
    STORIES_DIFFER,
    VERDICT_WORSENS,
    NEW_HANG,
    NUMBERS_CHANGE,
    OVER_MEMORY_LIMIT,
    /** A trip count, a counter or a slice offset that the module notes is no longer true. */
    ANNOTATION_STALE,
    BYTES_VARY,
    REASSOCIATES_THOUGH_EXACT
  }

  @Override
  public String toString() {
    return label() + ": " + detail;
  }

  String label() {
    return (stage + "-" + kind).toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
