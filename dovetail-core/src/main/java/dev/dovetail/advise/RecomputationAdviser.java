package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds products that a checkpoint computes twice, although the pool has room for their results.
 */
final class RecomputationAdviser implements Adviser {
  /** The rest of the pool is left for the error of the estimate, and for XLA's packing. */
  private static final double USABLE_SHARE_OF_POOL = 0.9;

  /** XLA orders the new step anew, which moves its time by more than a smaller share. */
  private static final double LEAST_SHARE_OF_STEP = 0.03;

  /** A scan clears its stack, copies each result into it, and copies it out again. */
  private static final int PASSES_TO_STACK = 5;

  private static final Pattern EINSUM =
      Pattern.compile("[/(]([A-Za-z.]+),([A-Za-z.]+)->([A-Za-z.]*)");

  /** Products that the user can name together, and the memory that keeping their results needs. */
  private record Group(List<Kernel> products, long bytes) {
    double micros() {
      return products.stream().mapToDouble(Kernel::totalMicros).sum();
    }
  }

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    long usableBytes =
        (long) (USABLE_SHARE_OF_POOL * (double) ledger.poolBytes()) - ledger.memory().peakBytes();
    if (usableBytes <= 0 || !ledger.places().takesGradient()) {
      return Stream.empty();
    }
    var lineage = new Lineage(ledger);
    Map<Block, Long> layers = layers(ledger, lineage);
    // Batched products make attention's scores, which are too large to keep, or are experts', whose
    // stack XLA may reshard.
    Map<Boolean, List<Kernel>> byBatching =
        ledger.kernels().stream()
            .filter(kernel ->
                kernel.kind() == KernelKind.MATMUL || kernel.kind() == KernelKind.CONVOLUTION)
            .filter(RecomputationAdviser::isUnderCheckpoint)
            .collect(Collectors.partitioningBy(kernel -> isBatched(ledger, kernel)));
    List<Group> groups =
        byBatching.getOrDefault(false, List.of()).stream()
            .collect(Collectors.groupingBy(Kernel::place, LinkedHashMap::new, Collectors.toList()))
            .values()
            .stream()
            .map(products ->
                new Group(
                    products,
                    products.stream()
                        .mapToLong(kernel ->
                            resultBytes(ledger, kernel)
                                * layers.getOrDefault(kernel.site().block(), 1L))
                        .sum()))
            .sorted(Comparator.comparingDouble(group -> -group.micros() / (double) group.bytes))
            .toList();
    var kept = new ArrayList<Group>();
    long bytes = 0;
    for (Group group : groups) {
      if (bytes + group.bytes <= usableBytes) {
        kept.add(group);
        bytes += group.bytes;
      }
    }
    List<Kernel> products = kept.stream().flatMap(group -> group.products.stream()).toList();
    List<ThunkRef> sites = products.stream().map(Kernel::site).toList();
    if (!Sites.matters(ledger, Sites.micros(ledger, sites))) {
      return Stream.empty();
    }
    String finding =
        "The backward pass computes products again for %s, while %s of the pool is free. Keeping %s needs up to %s."
            .formatted(
                Units.time(groups.stream().mapToDouble(Group::micros).sum()),
                Units.bytes(ledger.poolBytes() - ledger.memory().peakBytes()),
                kept.size() == groups.size() ? "their results" : "the results that repay it best",
                Units.bytes(bytes));
    // The usual policy passes over convolutions, and over products to which vmap gave a batch.
    boolean needsAllDots =
        products.stream()
            .anyMatch(kernel ->
                kernel.kind() == KernelKind.CONVOLUTION
                    || OpNames.of(kernel.instruction()).contains("vmap("));
    String action =
        kept.size() < groups.size()
                || (needsAllDots && !byBatching.getOrDefault(true, List.of()).isEmpty())
            ? keepSome(kept)
            : keepAll(needsAllDots ? "dots_saveable" : "dots_with_no_batch_dims_saveable");
    return Stream.of(
            new Advice(
                Advice.Kind.RECOMPUTATION,
                finding,
                action,
                Sites.costliestLine(ledger, sites),
                keeping(ledger, layers, products).savedMicros(),
                -bytes))
        .filter(advice -> advice.savedMicros() > LEAST_SHARE_OF_STEP * ledger.stepMicros());
  }

  /** No policy reaches what XLA recomputes by itself, which it does only for want of memory. */
  static boolean isUnderCheckpoint(Kernel kernel) {
    return kernel.place().phase() == Phase.RECOMPUTED
        && !kernel.instruction().name().contains(".remat");
  }

  /** An einsum's name tells best, since a device may have only one element of the batch. */
  private static boolean isBatched(Ledger ledger, Kernel product) {
    Matcher einsum = EINSUM.matcher(OpNames.of(product.instruction()));
    if (einsum.find()) {
      return einsum
          .group(3)
          .chars()
          .anyMatch(axis ->
              axis != '.'
                  && einsum.group(1).indexOf(axis) >= 0
                  && einsum.group(2).indexOf(axis) >= 0);
    }
    return Operation.at(ledger.module(), product.site()).stream()
        .anyMatch(operation ->
            operation.opcode() == Opcode.DOT
                ? !Keys.LHS_BATCH_DIMS.of(operation.instruction()).isEmpty()
                : LibraryCall.of(operation.instruction()) == LibraryCall.MATMUL
                    && operation.instruction().shape().leaves().getFirst().rank() > 2);
  }

  private static String keepAll(String policy) {
    return "Pass policy=jax.checkpoint_policies."
        + policy
        + " to the jax.checkpoint (or remat) around this line.";
  }

  private static String keepSome(List<Group> kept) {
    return "Wrap the products at %s in jax.ad_checkpoint.checkpoint_name(..., \"kept\"), and pass policy=jax.checkpoint_policies.save_only_these_names(\"kept\") to jax.checkpoint."
        .formatted(
            kept.stream()
                .map(group -> group.products.getFirst().place())
                .map(place ->
                    (place.source() + (place.scope().isEmpty() ? "" : " (" + place.scope() + ")"))
                        .strip())
                .collect(Collectors.joining(", ")));
  }

  /** Where devices each have a part of the sums, what is kept is a device's share of the total. */
  private static long resultBytes(Ledger ledger, Kernel product) {
    ArrayFlow flow = ledger.flow();
    long bytes = flow.shape(flow.results(product.site())[0]).byteSize();
    return completion(ledger, product).stream()
        .mapToLong(site -> flow.shape(flow.results(site)[0]).byteSize())
        .reduce(bytes, Math::min);
  }

  /**
   * The collective that adds up the devices' parts of a product, after any copy that lays them out
   * for it.
   */
  private static List<ThunkRef> completion(Ledger ledger, Kernel product) {
    ArrayFlow flow = ledger.flow();
    var sites = new ArrayList<ThunkRef>();
    int array = flow.results(product.site())[0];
    while (true) {
      int[] users =
          Arrays.stream(flow.users(array))
              .filter(user -> !flow.maker(user).equals(product.site()))
              .toArray();
      if (users.length != 1 || flow.operands(flow.maker(users[0])).length != 1) {
        return List.of();
      }
      array = users[0];
      ThunkRef site = flow.maker(array);
      sites.add(site);
      if (site.thunk().communications().stream().anyMatch(RecomputationAdviser::sums)) {
        return sites;
      }
      if (ledger.kernel(site).filter(kernel -> kernel.kind() == KernelKind.COPY).isEmpty()) {
        return List.of();
      }
    }
  }

  private static boolean sums(Communication one) {
    return one.opcode() == Opcode.ALL_REDUCE || one.opcode() == Opcode.REDUCE_SCATTER;
  }

  /**
   * How many results of each block are kept at once. A loop around the whole gradient frees them
   * each time.
   */
  private static Map<Block, Long> layers(Ledger ledger, Lineage lineage) {
    Set<Block> withForward =
        ledger.kernels().stream()
            .filter(kernel -> kernel.kind().isProduct() && kernel.place().phase() == Phase.FORWARD)
            .map(kernel -> kernel.site().block())
            .collect(Collectors.toCollection(HashSet::new));
    // Callees come first.
    for (Block block : ledger.plan().blocks()) {
      if (block.thunks().stream()
          .flatMap(thunk -> thunk.blocks().stream())
          .anyMatch(withForward::contains)) {
        withForward.add(block);
      }
    }
    var layers = new HashMap<Block, Long>();
    for (Block block : ledger.plan().blocks().reversed()) {
      long own = withForward.contains(block) ? 1 : layers.getOrDefault(block, 1L);
      layers.put(block, own);
      block.thunks().stream()
          .flatMap(thunk -> thunk.blocks().stream())
          .forEach(callee -> layers.put(callee, own * lineage.trips(callee)));
    }
    return layers;
  }

  /** The products go, with the collectives that complete their sums and what only they needed. */
  private static WhatIf keeping(Ledger ledger, Map<Block, Long> layers, List<Kernel> products) {
    ArrayFlow flow = ledger.flow();
    var change = new WhatIf(ledger);
    var gone = new HashSet<ThunkRef>();
    double bytesPerMicro = ledger.cluster().number("gpu.memory_gb_per_s") * 1e3;
    for (Kernel product : products) {
      boolean isStacked = layers.getOrDefault(product.site().block(), 1L) > 1;
      change.takes(
          product.site(),
          isStacked ? PASSES_TO_STACK * (double) resultBytes(ledger, product) / bytesPerMicro : 0);
      gone.add(product.site());
      completion(ledger, product).forEach(change::without);
    }

    for (ThunkRef site : ThunkRef.all(ledger.plan()).toList().reversed()) {
      boolean takesTime =
          ledger.kernel(site).isPresent() || !site.thunk().communications().isEmpty();
      if (takesTime
          && !gone.contains(site)
          && feedsOnly(flow, site, gone)
          && ledger.places().phase(site) == Phase.RECOMPUTED) {
        gone.add(site);
        change.without(site);
      }
    }
    return change;
  }

  private static boolean feedsOnly(ArrayFlow flow, ThunkRef site, Set<ThunkRef> sites) {
    List<ThunkRef> users =
        Arrays.stream(flow.results(site))
            .flatMap(array -> Arrays.stream(flow.users(array)))
            .mapToObj(flow::maker)
            .filter(user -> !user.equals(site))
            .toList();
    return !users.isEmpty() && sites.containsAll(users);
  }
}
