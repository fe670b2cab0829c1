package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The step if a region that handles the whole batch had a share of it on each device. */
final class BatchSplit {
  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Variation variation;
  private final WholeBatch batch;
  private final long axes;

  private final Resharding change;
  private final BitSet gathered = new BitSet();

  private final List<ThunkRef> sites;
  private final double savedMicros;

  BatchSplit(Ledger ledger, Variation variation, WholeBatch batch, WholeBatch.Region region) {
    this.ledger = ledger;
    this.variation = variation;
    this.batch = batch;
    flow = ledger.flow();
    axes = batch.axes();
    sites = region.sites();
    change = new Resharding(ledger);
    for (ThunkRef site : sites) {
      Optional<Kernel> kernel = ledger.kernel(site);
      if (kernel.isPresent()) {
        kernel(kernel.get());
      } else if (site.thunk().communications().isEmpty()) {
        change.scale(site, 1 - meanLostShare(flow.results(site)));
      } else {
        collective(site);
      }
    }
    savedMicros = change.savedMicros();
  }

  WholeBatch batch() {
    return batch;
  }

  Resharding change() {
    return change;
  }

  /** Whether it saves enough. Products that share out their work by columns may be meant to. */
  boolean isWorthIt() {
    List<Kernel> products = products().toList();
    boolean mayBeMeant =
        products.stream()
                .anyMatch(product -> batch.weights(product.site()).anyMatch(batch::isSplit))
            && products.stream().allMatch(product -> (variation.repeated(product) & axes) == 0);
    return savedMicros
        > (mayBeMeant ? Resharding.LEAST_SHARE_AGAINST_DESIGN : Resharding.LEAST_SHARE_OF_STEP)
            * ledger.stepMicros();
  }

  Stream<Kernel> products() {
    return sites.stream()
        .flatMap(site -> ledger.kernel(site).stream())
        .filter(kernel -> kernel.kind().isProduct());
  }

  double savedMicros() {
    return savedMicros;
  }

  long savedBytes() {
    BitSet fromArguments = flow.after(Arrays.stream(flow.arguments()), _ -> true);
    var keptShares = new HashMap<Integer, Double>();
    for (ThunkRef site : sites) {
      int[] touched = flow.touched(site).toArray();
      var bySize = new HashMap<Long, Double>();
      Arrays.stream(touched)
          .filter(ledger.roles()::isActivation)
          .forEach(array -> {
            keptShares.put(array, 1 - lostShare(array));
            bySize.put(flow.shape(array).elementCount(), 1 - lostShare(array));
          });
      // A mask that XLA has spread to an activation's size shrinks with it.
      Arrays.stream(touched)
          .filter(array -> !fromArguments.get(array))
          .forEach(array ->
              keptShares.merge(
                  array, bySize.getOrDefault(flow.shape(array).elementCount(), 1.0), Math::min));
    }
    return Shrinking.savedBytes(ledger, array -> keptShares.getOrDefault(array, 1.0));
  }

  private void collective(ThunkRef site) {
    int[] operands = flow.operands(site);
    int[] results = flow.results(site);
    double total = Arrays.stream(operands).mapToDouble(this::bytes).sum();
    double lost =
        IntStream.range(0, Math.min(operands.length, results.length))
            .filter(index -> batch.isWhole(operands[index]) || batch.isWhole(results[index]))
            .mapToDouble(index -> bytes(operands[index]))
            .sum();
    if (total > 0) {
      // One along other axes stays, with fewer rows.
      double kept =
          batch.isXlasOwn(site) ? 0 : 1.0 / ledger.axes().size(axes & ~variation.of(operands[0]));
      change.reduce(site, 1 - (1 - kept) * lost / total);
    }
  }

  private double meanLostShare(int[] arrays) {
    return Arrays.stream(arrays)
            .map(batch::asFilled)
            .filter(ledger.roles()::isActivation)
            .mapToDouble(array -> bytes(array) * lostShare(array))
            .sum()
        / Math.max(1, Arrays.stream(arrays).mapToDouble(this::bytes).sum());
  }

  private void kernel(Kernel kernel) {
    int[] results = flow.results(kernel.site());
    if (Arrays.stream(results).noneMatch(ledger.roles()::isFromBatch)) {
      change.scale(kernel.site(), 1 - meanLostShare(results));
      return;
    }
    long repeated = variation.repeated(kernel) & axes;
    boolean makesGradient = Arrays.stream(results).noneMatch(ledger.roles()::isActivation);
    if (repeated != 0 && (!makesGradient || kernel.place().phase() != Phase.UPDATE)) {
      change.shareOut(kernel, repeated);
    } else {
      change.shrink(kernel, shareOfBytes(kernel));
    }
    batch
        .weights(kernel.site())
        .filter(weight ->
            batch.isSplit(weight)
                && !gathered.get(weight)
                && kernel.place().phase() != Phase.UPDATE)
        .forEach(weight -> {
          gathered.set(weight, !isStack(weight, kernel));
          long along = variation.of(weight) & axes;
          change.add(
              Opcode.ALL_GATHER,
              along,
              usedBytes(weight, kernel) * ledger.axes().size(along),
              kernel.executions());
        });
    if (makesGradient && kernel.kind().isProduct() && !isSummed(results[0])) {
      change.add(
          batch.splitsWeights() ? Opcode.REDUCE_SCATTER : Opcode.ALL_REDUCE,
          axes,
          gradientBytes(results[0], kernel) * ledger.axes().size(variation.of(results[0]) & axes),
          kernel.executions());
    }
  }

  /** Whole activations shrink, and so do partial sums, which are whole on every device too. */
  private double lostShare(int activation) {
    return 1
        - 1.0 / ledger.axes().size(isSummed(activation) ? axes : axes & ~variation.of(activation));
  }

  private double shareOfBytes(Kernel kernel) {
    double total = kernel.demand().bytes();
    double saved =
        flow.touched(kernel.site())
            .filter(ledger.roles()::isActivation)
            .mapToDouble(array -> usedBytes(array, kernel) * lostShare(array))
            .sum();
    // One that counts fewer bytes than that reads only its own slice already.
    return saved >= total ? 1 : 1 - saved / total;
  }

  /**
   * A product that is split along its depth leaves the next kernel to add its parts and round them.
   */
  private double gradientBytes(int result, Kernel product) {
    return Arrays.stream(flow.users(result))
        .filter(user -> flow.shape(user).elementCount() > 1)
        .boxed()
        .flatMap(
            user -> ledger.kernel(flow.maker(user)).map(next -> usedBytes(user, next)).stream())
        .reduce(usedBytes(result, product), Math::min);
  }

  private boolean isSummed(int array) {
    return Arrays.stream(flow.users(array))
        .mapToObj(flow::maker)
        .anyMatch(user ->
            batch.isXlasOwn(user)
                && Sites.opcode(user) != Opcode.ALL_GATHER
                && Sites.opcode(user) != Opcode.ALL_TO_ALL);
  }

  /** Of a scan's stack, one execution uses one layer. */
  private double usedBytes(int array, Kernel kernel) {
    return isStack(array, kernel)
        ? bytes(array) / (double) flow.shape(array).dimensions().getFirst()
        : bytes(array);
  }

  private boolean isStack(int array, Kernel kernel) {
    List<Long> dimensions = flow.shape(array).dimensions();
    return bytes(array) > kernel.demand().bytes()
        && dimensions.size() > 1
        && dimensions.getFirst() > 0
        && Math.round(kernel.executions()) % dimensions.getFirst() == 0;
  }

  private double bytes(int array) {
    return (double) flow.shape(array).byteSize();
  }
}
