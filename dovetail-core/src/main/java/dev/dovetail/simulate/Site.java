package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An instruction's place in a plan. */
public record Site(Block block, int id) {
  /** Every site of a plan, block by block. */
  public static Stream<Site> all(Plan plan) {
    return plan.blocks().stream()
        .flatMap(block -> IntStream.range(0, block.size()).mapToObj(id -> new Site(block, id)));
  }

  public Step step() {
    return block.step(id);
  }
}
