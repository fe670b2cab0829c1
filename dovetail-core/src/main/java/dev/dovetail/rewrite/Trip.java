package dev.dovetail.rewrite;

import dev.dovetail.hlo.attribute.SliceOffsets;

/** Which iterations of a loop one copy of its body stands for. */
sealed interface Trip {
  /** The first of them. It also names the copy. */
  long first();

  /** The true offsets of a slice in the copy, which has so many other loops around it there. */
  SliceOffsets offsets(SliceOffsets old, int depth);

  /** One iteration, outside the loop. */
  record Single(long first) implements Trip {
    @Override
    public SliceOffsets offsets(SliceOffsets old, int depth) {
      int loop = old.loopIndex().orElse(0);
      return loop < depth ? old : loop == depth ? old.at(first) : old.oneLoopNearer();
    }
  }

  /** Every so many iterations, within a loop that takes them in turn. */
  record Strided(long first, long step) implements Trip {
    @Override
    public SliceOffsets offsets(SliceOffsets old, int depth) {
      return old.loopIndex().orElse(0) == depth ? old.every(step, first) : old;
    }
  }
}
