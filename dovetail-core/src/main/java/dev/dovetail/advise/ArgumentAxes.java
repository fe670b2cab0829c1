package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.explain.Roles;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Along which axes each argument is split. Current XLA drops that from a compiled module, so where
 * nothing states it, it is read from what the collectives need. In doubt an argument counts as
 * split, so that no work is taken for repeated which is not.
 */
final class ArgumentAxes {

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Roles roles;
  private final int[] arguments;
  private final Map<Integer, Long> split = new HashMap<>();
  private final boolean areStated;
  private final long batchAxes;

  /** The arrays that some weight has a part in. */
  private final BitSet weighted;

  /** One array that a collective sends along some axes. */
  private record Sent(ThunkRef site, int array, ArrayShape shape, long axes) {
    Opcode opcode() {
      return Sites.opcode(site);
    }
  }

  ArgumentAxes(Ledger ledger) {
    this.ledger = ledger;
    flow = ledger.flow();
    roles = ledger.roles();
    arguments = flow.arguments();
    Arrays.stream(arguments)
        .forEach(array ->
            ledger
                .axes()
                .splitting(flow.instruction(array))
                .ifPresent(axes -> split.put(array, axes)));
    weighted =
        flow.after(
            Arrays.stream(arguments)
                .filter(
                    array -> !roles.isActivation(array) && flow.shape(array).elementCount() > 1),
            _ -> true);
    areStated = !split.isEmpty() && roles.batch().allMatch(split::containsKey);
    if (areStated) {
      batchAxes = union(roles.batch().mapToLong(this::of));
    } else {
      List<Sent> sent = ledger.collectives().flatMap(this::sent).toList();
      batchAxes = inferBatchAxes(sent);
      inferAll(sent);
    }
  }

  /** The axes along which the batch is known to be split. */
  long batchAxes() {
    return batchAxes;
  }

  /** Whether the module says so itself. */
  boolean areStated() {
    return areStated;
  }

  long of(int argument) {
    return split.getOrDefault(argument, ledger.axes().all());
  }

  private Stream<Sent> sent(ThunkRef site) {
    long axes = Sites.axes(ledger, site);
    int[] arrays = flow.operands(site);
    List<ArrayShape> shapes = flow.operandShapes(site);
    return IntStream.range(0, Math.min(arrays.length, shapes.size()))
        .mapToObj(index -> new Sent(site, arrays[index], shapes.get(index), axes));
  }

  /** Whether an all-gather makes an array of all the batch's rows, by whatever way they came. */
  boolean isWholeBatch(int array) {
    return batchAxes != 0 && copiesOfBatch(array) == ledger.axes().size(batchAxes);
  }

  /** How many devices' rows an all-gather of the batch itself holds; 0 for any other array. */
  private long copiesOfBatch(int array) {
    if (Sites.opcode(flow.maker(array)) != Opcode.ALL_GATHER
        || weighted.get(array)
        || !roles.isActivation(array)) {
      return 0;
    }
    ArrayShape whole = flow.shape(array);
    return roles
        .batch()
        .mapToObj(flow::shape)
        .filter(own -> own.type() == whole.type() && whole.elementCount() % own.elementCount() == 0)
        .mapToLong(own -> whole.elementCount() / own.elementCount())
        .max()
        .orElse(0);
  }

  /** Gradients of matrices are summed along them, or rows of activations gathered. */
  private long inferBatchAxes(List<Sent> sent) {
    IntPredicate isGradient = array -> roles.isFromBatch(array) && !roles.isActivation(array);
    BitSet ofMatrices =
        flow.after(
            IntStream.range(0, flow.size()).filter(isGradient).filter(this::isProduct),
            array ->
                isGradient.test(array)
                    && flow.shape(array).elementCount() > 1
                    && flow.maker(array).thunk().communications().isEmpty());
    long shown =
        union(
            sent.stream()
                .filter(one ->
                    isSum(one)
                        ? ofMatrices.get(one.array)
                        : weighted.get(one.array) && gathersRows(one))
                .mapToLong(Sent::axes));
    return shown != 0 ? shown : whereBatchItselfGoes(sent);
  }

  /**
   * XLA may first pass the rows to other devices. Then their number tells, as data's axes come
   * first.
   */
  private long whereBatchItselfGoes(List<Sent> sent) {
    List<Sent> ofBatch =
        sent.stream()
            .filter(one -> roles.isActivation(one.array) && !weighted.get(one.array))
            .toList();
    if (ofBatch.stream().noneMatch(one -> one.opcode() == Opcode.COLLECTIVE_PERMUTE)) {
      return union(ofBatch.stream().filter(one -> !isSum(one)).mapToLong(Sent::axes));
    }
    long devices =
        ofBatch.stream()
            .flatMapToInt(one -> Arrays.stream(flow.results(one.site)))
            .mapToLong(this::copiesOfBatch)
            .max()
            .orElse(0);
    return ledger
        .axes()
        .slowest()
        .filter(axes -> ledger.axes().size(axes) == devices)
        .findFirst()
        .orElse(0);
  }

  private static boolean isSum(Sent one) {
    return one.opcode() == Opcode.ALL_REDUCE || one.opcode() == Opcode.REDUCE_SCATTER;
  }

  private boolean isProduct(int array) {
    return Sites.isProduct(ledger, flow.maker(array));
  }

  private boolean gathersRows(Sent one) {
    return Sites.gathersFirstDimension(one.site)
        && roles.isActivation(one.array)
        && hasRowsOfBatch(one.shape);
  }

  private boolean hasRowsOfBatch(ArrayShape shape) {
    List<Long> dimensions = shape.dimensions();
    return dimensions.size() > 1
        && roles
            .batch()
            .anyMatch(
                batch -> flow.shape(batch).dimensions().getFirst().equals(dimensions.getFirst()));
  }

  /** What a collective sends differs along its axes, so one of the arguments behind that does. */
  private void inferAll(List<Sent> sent) {
    Arrays.stream(arguments).forEach(array -> split.put(array, 0L));
    boolean isByHand =
        ledger.kernels().stream().anyMatch(kernel -> Sites.isByHand(ledger, kernel.site()));
    for (long axis = 1; axis <= ledger.axes().all(); axis <<= 1) {
      long along = axis;
      List<Sent> some = sent.stream().filter(one -> (one.axes & along) != 0).toList();
      boolean splitsBatch = (batchAxes & along) != 0;
      // Without a gradient, devices can work on other rows or columns and never send any.
      if (!splitsBatch && (!ledger.places().takesGradient() || (some.isEmpty() && isByHand))) {
        // Only a sum of activations shows that they work on the same rows.
        boolean mayBeRows =
            isByHand || some.stream().noneMatch(one -> isSum(one) && roles.isActivation(one.array));
        Arrays.stream(arguments)
            .filter(array -> mayBeRows || !roles.isActivation(array))
            .forEach(array -> mark(array, along));
        continue;
      }
      boolean maySplitBatch =
          splitsBatch
              || some.stream()
                  .anyMatch(one ->
                      isSum(one)
                          && !roles.isActivation(one.array)
                          && ledger.places().phase(one.site) == Phase.BACKWARD);
      IntPredicate mayDiffer = array -> !madeAlike(flow.maker(array), along);
      BitSet behind =
          flow.before(
              IntStream.concat(
                  some.stream()
                      .filter(one -> showsSplitWeights(one, splitsBatch))
                      .mapToInt(Sent::array),
                  splitsBatch ? IntStream.empty() : weightsJustBefore(some)),
              mayDiffer);
      Arrays.stream(arguments)
          .filter(array -> roles.isActivation(array) ? maySplitBatch : behind.get(array))
          .forEach(array -> mark(array, along));
    }
  }

  /** All weights come before the backward pass, so only those of the last products are in doubt. */
  private IntStream weightsJustBefore(List<Sent> sent) {

    IntStream seeds = sent.stream().mapToInt(Sent::array).filter(roles::isActivation);
    BitSet since =
        flow.before(
            seeds,
            array ->
                roles.isActivation(array)
                    && !isProduct(array)
                    && flow.maker(array).thunk().communications().isEmpty());
    return since.stream()
        .flatMap(array -> IntStream.concat(IntStream.of(array), Arrays.stream(flow.inputs(array))))
        .filter(this::isProduct)
        .flatMap(array -> Arrays.stream(flow.inputs(array)))
        .filter(array -> !roles.isFromBatch(array));
  }

  /** Along the batch's own axes, most of what is sent would differ with whole weights too. */
  private boolean showsSplitWeights(Sent one, boolean splitsBatch) {
    return !roles.isFromBatch(one.array)
        || (ledger.places().phase(one.site) == Phase.FORWARD
            && (!splitsBatch || (roles.isActivation(one.array) && !gathersRows(one))));
  }

  private boolean madeAlike(ThunkRef site, long axis) {
    return site.thunk().communications().stream()
        .anyMatch(one -> Variation.makesAlike(one) && (ledger.axes().of(one.peers()) & axis) != 0);
  }

  private void mark(int argument, long axes) {
    split.merge(argument, axes, (a, b) -> a | b);
  }

  static long union(LongStream axes) {
    return axes.reduce(0, (a, b) -> a | b);
  }
}
