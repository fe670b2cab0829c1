package dev.dovetail.result;

import java.util.Locale;

/** Why a collective is exposed. */
public enum Cause {
  /** It is not. */
  HIDDEN("hidden", ""),
  /** All other work either depends on it, feeds it, or already hides another collective. */
  NOTHING_INDEPENDENT(
      "nothing independent to run",
      "No order was found that helps. Send less, use faster links, or split the work so that parts"
          + " can overlap."),
  /** It waits for its stream. */
  QUEUED(
      "queued behind another collective",
      "It waits for earlier collectives on its stream. Send less, or give it a stream of its own if"
          + " it uses other links."),
  /** It runs on the compute stream. */
  SYNCHRONOUS(
      "forced synchronous",
      "XLA runs it on the compute stream, as it does when its order overlaps nothing with it, or"
          + " when its async collectives are turned off."),

  /** Overlapping it would keep more alive than fits. */
  MEMORY(
      "memory",
      "Overlap would pass the memory limit. Raise the limit, rematerialize more, or shrink the"
          + " batch."),
  /** What could hide it is in another iteration. */
  LOOP_BOUNDARY(
      "loop boundary",
      "Only the work of another iteration could hide it, so no order of the loop's body helps."),
  /** Its peers arrive late, as while a pipeline fills and drains. */
  PEER(
      "waiting for another device",
      "Its peers come later, as while a pipeline fills and drains. Use more microbatches, or"
          + " balance the stages."),
  /** Another order would hide it. */
  ORDER("just the order", "Independent work exists that another order would run beside it.");

  private final String description;
  private final String remedy;

  Cause(String description, String remedy) {
    this.description = description;
    this.remedy = remedy;
  }

  /** The name in JSON. */
  public String text() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The cause in a few words. */
  public String description() {
    return description;
  }

  /** What would help. */
  public String remedy() {
    return remedy;
  }
}
