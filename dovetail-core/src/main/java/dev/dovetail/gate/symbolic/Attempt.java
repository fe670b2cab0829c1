package dev.dovetail.gate.symbolic;

/** How much a proof looks into, and how much it takes for granted. */
public enum Attempt {
  /** Each loop runs once, on symbols for its state, and fusions must be untouched. */
  AS_WRITTEN,
  /** Loops and fusions are followed, under laws that keep every bit. */
  IN_DETAIL,
  /** The same, and sums across devices may be made in another order. */
  REASSOCIATED
}
