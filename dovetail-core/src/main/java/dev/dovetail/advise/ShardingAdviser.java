package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.result.Advice;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds activations that devices hold whole, and work and state that they repeat. */
final class ShardingAdviser implements Adviser {
  @Override
  public Stream<Advice> advise(Ledger ledger) {
    if (ledger.axes().all() == 0) {
      return Stream.empty();
    }
    var variation = new Variation(ledger);
    // Without either, nothing tells a gradient's sum from that of a split product.
    if (!ledger.places().hasNames() && !variation.arguments().areStated()) {
      return Stream.empty();
    }
    Optional<Advice> unsplit = new UnsplitBatch(ledger, variation).advice();
    return Stream.of(
            new LostBatch(ledger, variation).advice(),
            unsplit.isPresent()
                ? unsplit.stream()
                : new RepeatedProducts(ledger, variation).advice(),
            RepeatedState.advice(ledger, variation, variation.arguments().batchAxes()).stream())
        .flatMap(advice -> advice);
  }
}
