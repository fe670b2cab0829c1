package dev.dovetail.plan.follow;

/** Which async collectives run on the compute stream. */
public enum Marks {
  /** Those that the module marks {@code is_sync}. */
  AS_WRITTEN,
  /** Also those that XLA would mark if it compiled the module in this order. */
  RECOMPILED
}
