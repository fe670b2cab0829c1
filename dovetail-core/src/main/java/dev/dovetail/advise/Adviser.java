package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.result.Advice;
import java.util.stream.Stream;

/** Looks for one kind of loss in a step. */
@FunctionalInterface
interface Adviser {
  /**
   * Each item is priced as if it were the only change. What is too small to tell is left out later.
   */
  Stream<Advice> advise(Ledger ledger);
}
