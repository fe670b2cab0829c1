package dev.dovetail.explain;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Plan;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** What each array of an {@link ArrayFlow} is to a training step. */
public final class Roles {
  private final BitSet batch = new BitSet();
  private final BitSet activations;
  private final BitSet fromBatch;

  Roles(Plan plan, ArrayFlow flow, Places places, Collection<Kernel> kernels) {
    new BatchFinder(plan, flow, places.takesGradient(), kernels).arrays().forEach(batch::set);
    fromBatch = flow.after(batch.stream(), _ -> true);
    IntFunction<Phase> phase = array -> places.phase(flow.maker(array));
    IntPredicate computed = array -> flow.instruction(array).opcode() != Opcode.PARAMETER;
    BitSet afterBackward =
        flow.after(
            fromBatch.stream()
                .filter(computed)
                .filter(array -> phase.apply(array) == Phase.BACKWARD),
            _ -> true);
    // Weights stay weights if a loop updates them for its next step, or one number scales them.
    BitSet carried =
        flow.after(
            batch.stream(),
            array ->
                flow.shape(array).elementCount() > 1
                    && !(afterBackward.get(array)
                        && computed.test(array)
                        && phase.apply(array) == Phase.UPDATE));
    // A weight's gradient also comes from the batch, but the model computes nothing from it.
    activations =
        flow.before(
            kernels.stream()
                .filter(kernel -> kernel.place().phase() != Phase.UPDATE)
                .flatMapToInt(kernel -> factors(flow, places, kernel))
                .filter(carried::get),
            carried::get);
    carried.andNot(afterBackward);
    activations.or(places.hasNames() ? carried : batch);
  }

  /**
   * What a product multiplies. An embedding's gradient scatters its factor into the table's shape.
   */
  private static IntStream factors(ArrayFlow flow, Places places, Kernel kernel) {
    IntStream operands = Arrays.stream(flow.operands(kernel.site()));
    if (kernel.kind().isProduct()) {
      return operands;
    }
    int[] results = flow.results(kernel.site());
    return results.length == 1 && places.opName(kernel.site()).endsWith("/scatter-add")
        ? operands.filter(
            array -> flow.shape(array).elementCount() != flow.shape(results[0]).elementCount())
        : IntStream.empty();
  }

  /** The arguments that hold the batch. */
  public IntStream batch() {
    return batch.stream();
  }

  /** Whether it is the batch, or what the model computes from that on its way forward or back. */
  public boolean isActivation(int array) {
    return activations.get(array);
  }

  /** Whether it is an activation, a gradient, or anything else that the batch has a part in. */
  public boolean isFromBatch(int array) {
    return fromBatch.get(array);
  }
}
