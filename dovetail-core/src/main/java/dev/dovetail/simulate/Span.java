package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;

/** Something that takes time in a {@link Stretch}. It begins so long after the stretch does. */
public sealed interface Span {
  Site site();

  double beginMicros();

  double micros();

  /** A step of a plan. */
  record Site(Block block, int id) {
    public Step step() {
      return block.step(id);
    }
  }

  /** A kernel, a collective or a copy, in one of the {@link Lanes}. */
  record Work(Site site, int lane, double beginMicros, double micros) implements Span {}

  /** The compute stream waits for the work of the site. */
  record Stall(Site site, double beginMicros, double micros) implements Span {}

  /** A loop, all of whose iterations are alike. */
  record Loop(Site site, double beginMicros, long trips, Stretch iteration) implements Span {
    @Override
    public double micros() {
      return trips * iteration.micros();
    }
  }
}
