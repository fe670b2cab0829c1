package dev.dovetail.rewrite;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;

/** About how much of a step each piece of work takes. It ranks the uses of spare memory. */
final class Worth {
  /** Hidden communication still slows the kernels beside it, by about this share of its time. */
  static final double HIDDEN_SHARE = 0.25;

  private final Block block;
  private final Prices prices;
  private final double communicationShare;

  Worth(Block block, Prices prices) {
    this.block = block;
    this.prices = prices;
    double communication = 0;
    double compute = 0;
    for (int id = 0; id < block.size(); id++) {
      boolean communicates = !block.thunk(id).communications().isEmpty();
      communication += communicates ? prices.of(block, id).micros() : 0;
      compute += communicates ? 0 : prices.of(block, id).micros();
    }
    // The more there is, the less of it hides.
    communicationShare = Math.clamp(communication / Math.max(compute, 1e-9), HIDDEN_SHARE, 1);
  }

  double micros(int id) {
    return prices.of(block, id).micros()
        * (block.thunk(id).communications().isEmpty() ? 1 : communicationShare);
  }
}
