package dev.dovetail.optimize;

import dev.dovetail.rewrite.NarrowGathers;
import dev.dovetail.rewrite.Pass;
import dev.dovetail.rewrite.SinkSums;
import dev.dovetail.rewrite.SkipFills;
import dev.dovetail.rewrite.SplitStacks;
import dev.dovetail.rewrite.Unroll;

/** The rewrites, in the order in which they are tried. */
enum RewriteKind {
  NARROW("narrow"),
  SINK("sink"),
  UNROLL("unroll"),
  UNSTACK("unstack"),
  SKIP_FILL("skip-fill");

  private static final long BUDGET_INSTRUCTIONS = 60_000;

  final String word;

  RewriteKind(String word) {
    this.word = word;
  }

  boolean reassociates() {
    return this == SINK;
  }

  Pass pass(Assessment of, boolean forced) {
    return switch (this) {
      case NARROW -> new NarrowGathers();
      case SINK -> new SinkSums();
      case UNROLL -> new Unroll(BUDGET_INSTRUCTIONS);
      case UNSTACK -> new SplitStacks();
      case SKIP_FILL -> new SkipFills();
    };
  }
}
