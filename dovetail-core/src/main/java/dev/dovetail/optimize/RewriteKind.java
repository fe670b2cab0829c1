package dev.dovetail.optimize;

import dev.dovetail.rewrite.Pass;
import dev.dovetail.rewrite.Unroll;

/** The rewrites, in the order in which they are tried. */
enum RewriteKind {
  UNROLL("unroll");

  private static final long BUDGET_INSTRUCTIONS = 60_000;

  final String word;

  RewriteKind(String word) {
    this.word = word;
  }

  boolean reassociates() {
    return false;
  }

  Pass pass(Assessment of, boolean forced) {
    return switch (this) {
      case UNROLL -> new Unroll(BUDGET_INSTRUCTIONS);
    };
  }
}
