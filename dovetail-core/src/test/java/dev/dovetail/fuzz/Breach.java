package dev.dovetail.fuzz;

import java.util.Locale;

/**
 * A promise that did not hold.
 *
 * @param stage whose module it did not hold for
 */
record Breach(Stage stage, Kind kind, String detail) {
  enum Stage {
    GIVEN,
    SCHEDULE,
    DECOMPOSE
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
    NUMBERS_CHANGE
  }

  String label() {
    return (stage + "-" + kind).toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
