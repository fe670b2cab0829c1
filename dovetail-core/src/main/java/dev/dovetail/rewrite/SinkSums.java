package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.rewrite.Accumulations.Accumulation;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Sums across devices once, after a loop that only accumulates such sums. This re-associates.
 *
 * <pre>
 * a = first                               a = 0
 * n times { a += all-reduce(x) }    =&gt;    n times { a += x }
 *                                         a = first + all-reduce(a)
 * </pre>
 *
 * On its way an all-reduce may be sliced, transposed, widened, negated or scaled by a constant. The
 * late sum is made in the accumulator's type, which is never the narrower. A tiny reduce-scatter
 * moves likewise, with a new accumulator of its operand's size.
 */
public final class SinkSums implements Pass {
  @Override
  public Stream<Candidate> propose(Plan given) {
    Plan plan = given;
    var sunk = new ArrayList<Accumulation>();
    // Each round takes the sums out of one loop, so the rounds end. Inner loops come first.
    for (Optional<Sinking> next = first(plan); next.isPresent(); next = first(plan)) {
      sunk.addAll(next.get().sums());
      plan = plan.withModule(next.get().apply());
    }
    long bytes =
        sunk.stream().mapToLong(sum -> sum.site().operandShapes().get(sum.leaf()).byteSize()).sum();
    return sunk.isEmpty()
        ? Stream.empty()
        : Stream.of(
            new Candidate(
                plan.module(),
                "Summed "
                    + Units.count(sunk.size(), "array")
                    + " of "
                    + Units.bytes(bytes)
                    + " across devices after a loop, and not in each iteration."));
  }

  private static Optional<Sinking> first(Plan plan) {
    for (Block block : plan.blocks()) {
      Computation host = block.computation();
      for (int id = 0; id < block.size(); id++) {
        if (block.thunk(id) instanceof Thunk.Loop thunk && thunk.body().communicates()) {
          var loop = Loop.of(plan.module(), host, id);
          List<Accumulation> sums =
              loop.countedTrips().orElse(0) > 1
                  ? Accumulations.in(plan.module(), loop, thunk.body())
                  : List.of();
          if (!sums.isEmpty() && isOpenToEdits(plan, host, id, loop)) {
            return Optional.of(new Sinking(plan.module(), host, id, sums));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Whether the state is built and taken apart array by array, and the gate can follow it. */
  private static boolean isOpenToEdits(Plan plan, Computation host, int id, Loop loop) {
    return new Unrollable(plan.module()).obstacle(loop).isEmpty()
        && loop.instruction().shape() instanceof TupleShape(List<Shape> elements)
        && elements.stream().allMatch(ArrayShape.class::isInstance)
        && loop.body().root().opcode() == Opcode.TUPLE
        && host.instruction(host.operandId(id, 0)).opcode() == Opcode.TUPLE
        && new Uses().onlyTakeElements(host, id)
        && Uses.hasOneCaller(plan.module(), loop.body());
  }
}
