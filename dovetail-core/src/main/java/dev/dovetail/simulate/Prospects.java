package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a search for a better order finds. A cause blames the order only on its evidence. */
@FunctionalInterface
public interface Prospects {
  /**
   * The best orders found for a block that keep the rules. In them, every collective that {@code
   * schedule} could make async is so, and a plain one is waited for where it is first used.
   *
   * @param withinMemory empty if none was found that fits
   * @param withMoreMemory empty if the limit did not bind
   */
  record Found(Optional<int[]> withinMemory, Optional<int[]> withMoreMemory) {}

  Map<Block, Found> find(List<Block> blocks);

  /** Whether a better order within the limit counts against the given one. */
  default boolean blamesOrder() {
    return true;
  }

  /** The same for a module that a search has ordered. They then only show what memory would buy. */
  default Prospects afterSearch() {
    return new Prospects() {
      @Override
      public Map<Block, Found> find(List<Block> blocks) {
        return Prospects.this.find(blocks);
      }

      @Override
      public boolean blamesOrder() {
        return false;
      }
    };
  }
}
