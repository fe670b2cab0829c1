package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An instruction's place in a plan. */
public record ThunkRef(Block block, int id) {
  /** Every site of a plan, block by block. */
  public static Stream<ThunkRef> all(Plan plan) {
    return plan.blocks().stream()
        .flatMap(block -> IntStream.range(0, block.size()).mapToObj(id -> new ThunkRef(block, id)));
  }

  public Thunk thunk() {
    return block.thunk(id);
  }

  // Sites are keys in the simulator's inner loop, where a record's own methods are slow.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ThunkRef site && block == site.block && id == site.id;
  }

  @Override
  public int hashCode() {
    return block.index() * 0x9E3779B1 + id;
  }
}
