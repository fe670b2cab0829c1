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
      "Send less, or give it a stream of its own if it uses other links. If the step is above its"
          + " lower bound, dovetail schedule may issue it sooner."),
  /** It runs on the compute stream. */
  SYNCHRONOUS(
      "forced synchronous",
      "XLA runs it on the compute stream, as it does when its order overlaps nothing with it."
          + " dovetail schedule or the hook can change that, unless XLA's async collectives are"
          + " turned off."),
  /** Overlapping it would keep more alive than fits. */
  MEMORY(
      "memory",
      "Overlap would pass the memory limit. Raise the limit, rematerialize more, or shrink the"
          + " batch."),
  /** What could hide it is in another iteration. */
  LOOP_BOUNDARY(
      "loop boundary",
      "Only another iteration could hide it. Unroll the loop, or use XLA's collective pipelining"
          + " (--xla_gpu_enable_pipelined_all_gather and its kin)."),
  /** Its peers arrive late, as while a pipeline fills and drains. */
  PEER(
      "waiting for another device",
      "Its peers come later, as while a pipeline fills and drains. Use more microbatches, or"
          + " balance the stages."),
  /** Another order would hide it. */
  ORDER("just the order", "Independent work exists: run dovetail schedule.");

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
