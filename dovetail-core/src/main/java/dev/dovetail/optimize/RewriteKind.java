package dev.dovetail.optimize;

import dev.dovetail.rewrite.CombineCollectives;
import dev.dovetail.rewrite.Headroom;
import dev.dovetail.rewrite.HoistInvariants;
import dev.dovetail.rewrite.KeepGathers;
import dev.dovetail.rewrite.NarrowGathers;
import dev.dovetail.rewrite.Pass;
import dev.dovetail.rewrite.SinkSums;
import dev.dovetail.rewrite.SkipCopies;
import dev.dovetail.rewrite.SkipFills;
import dev.dovetail.rewrite.SliceAfterScatters;
import dev.dovetail.rewrite.SplitCollectives;
import dev.dovetail.rewrite.SplitStacks;
import dev.dovetail.rewrite.StreamsByLink;
import dev.dovetail.rewrite.Unroll;

/** The rewrites, in the order in which they are tried. */
enum RewriteKind {
  NARROW("narrow"),
  UNSLICE("unslice"),
  SINK("sink"),
  UNROLL("unroll"),
  UNSTACK("unstack"),
  SKIP_FILL("skip-fill"),
  SKIP_COPY("skip-copy"),
  KEEP("keep"),
  HOIST("hoist"),
  STREAMS("streams"),
  COMBINE("combine"),
  SPLIT("split");

  /** XLA's back end takes about a second for every 16,000, on one core. */
  private static final long BUDGET_INSTRUCTIONS = 250_000;

  /** So many of the largest combined collectives would fill the memory. */
  private static final long BUCKETS_IN_MEMORY = 24;

  final String word;

  RewriteKind(String word) {
    this.word = word;
  }

  boolean reassociates() {
    return this == SINK;
  }

  boolean spendsMemory() {
    return this == KEEP || this == HOIST || this == COMBINE;
  }

  /** The pass for a draft. It may let so many bytes be live. */
  Pass pass(Draft of, long spendableBytes, boolean forced) {
    return switch (this) {
      case NARROW -> new NarrowGathers();
      case UNSLICE -> new SliceAfterScatters();
      case SINK -> new SinkSums();
      case UNSTACK -> new SplitStacks();
      case SKIP_FILL -> new SkipFills();
      case SKIP_COPY -> new SkipCopies();
      case UNROLL -> new Unroll(BUDGET_INSTRUCTIONS);
      case KEEP -> new KeepGathers(of.prices(), new Headroom(of::memory, spendableBytes));
      case HOIST -> new HoistInvariants(of.prices(), new Headroom(of::memory, spendableBytes));
      case STREAMS -> new StreamsByLink(of.links());
      case SPLIT -> new SplitCollectives(of.links(), of.prices(), forced);
      case COMBINE ->
          new CombineCollectives(
              of.links(), of.prices(), of.rules(), spendableBytes / BUCKETS_IN_MEMORY, forced);
    };
  }
}
