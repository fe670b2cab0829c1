package dev.dovetail.advise;

import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.result.Advice;
import dev.dovetail.util.Units;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Advice on products that devices compute alike, along axes that do not split the batch. */
record RepeatedProducts(Ledger ledger, Variation variation) {
  Stream<Advice> advice() {
    return ledger.kernels().stream()
        .filter(kernel -> kernel.kind().isProduct() && repeated(kernel) != 0)
        .collect(Collectors.groupingBy(this::repeated, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .flatMap(along -> advice(along.getKey(), along.getValue()).stream());
  }

  private Optional<Advice> advice(long axes, List<Kernel> products) {
    Set<String> lines =
        products.stream()
            .map(product -> product.place().source())
            .filter(line -> !line.isEmpty())
            .collect(Collectors.toCollection(LinkedHashSet::new));
    boolean isIdle = (axes & ~variation.idleAxes()) == 0;
    var change = new Resharding(ledger);
    // Tensor parallelism repeats norms and sums by design, so it answers only for lines with a
    // product.
    ledger.kernels().stream()
        .filter(kernel ->
            isIdle || kernel.kind().isProduct() || lines.contains(kernel.place().source()))
        .forEach(kernel -> change.shareOut(kernel, repeated(kernel) & axes));
    double savedMicros = change.savedMicros();
    if (savedMicros <= Resharding.LEAST_SHARE_OF_STEP * ledger.stepMicros()) {
      return Optional.empty();
    }
    String axis = Specs.axis(ledger.axes(), axes);
    return Optional.of(
        new Advice(
            Advice.Kind.SHARDING,
            ledger.axes().size(axes)
                + " devices compute the same products from the same operands"
                + (lines.size() > 1 ? ", at " + Units.some(lines) : "")
                + "."
                + change.losses(),
            isIdle
                ? "Nothing is split along "
                    + axis
                    + ". Split the rows of the first activation along it with"
                    + " jax.lax.with_sharding_constraint, or shard the weights along it."
                : "Split "
                    + (lines.size() > 1 ? "each repeated product" : "the product")
                    + " along "
                    + axis
                    + ": shard its weight along that axis, or its result with"
                    + " jax.lax.with_sharding_constraint.",
            isIdle
                ? lines.stream().findFirst().orElse("")
                : Sites.costliestLine(ledger, products.stream().map(Kernel::site).toList()),
            savedMicros,
            0));
  }

  private long repeated(Kernel kernel) {
    return kernel.place().phase() == Phase.UPDATE
        ? 0
        : variation.repeated(kernel) & ~variation.arguments().batchAxes();
  }
}
