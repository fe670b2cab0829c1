package dev.dovetail.advise;

import static java.util.Objects.requireNonNull;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.UnionFind;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds where devices along some axes hold the whole batch, though each could hold a share. That
 * begins where XLA gathers an activation, and ends where it splits one again.
 */
final class WholeBatch {

  /** A smaller operand of a product is a scale or a bias. */
  private static final long LEAST_WEIGHT_ELEMENTS = 1 << 12;

  /** Each costs a pass over the module. */
  private static final int MOST_ORIGINS_TRIED = 16;

  /**
   * Operations that handle the whole batch for one reason.
   *
   * @param seeds the arrays at which it begins, earliest first
   */
  record Region(List<Integer> seeds, List<ThunkRef> sites) {}

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Variation variation;
  private final long axes;
  private final int[] seeds;
  private final BitSet beforeRepeatedProducts;
  private final BitSet whole;
  private final boolean splitsWeights;

  WholeBatch(Ledger ledger, Variation variation, long axes) {
    this.ledger = ledger;
    this.variation = variation;
    this.axes = axes;
    flow = ledger.flow();
    IntPredicate isAlike =
        array -> ledger.roles().isActivation(array) && (axes & ~variation.of(array)) != 0;
    beforeRepeatedProducts =
        flow.before(
            ledger.kernels().stream()
                .filter(kernel ->
                    kernel.kind().isProduct()
                        && kernel.place().phase() == Phase.FORWARD
                        && (variation.repeated(kernel) & axes) != 0)
                .flatMapToInt(kernel -> Arrays.stream(flow.operands(kernel.site())))
                .filter(isAlike),
            isAlike);
    seeds =
        IntStream.concat(
                ledger.roles().batch().filter(array -> (axes & ~variation.of(array)) != 0),
                IntStream.range(0, flow.size())
                    .filter(ledger.roles()::isActivation)
                    .filter(this::begins))
            .toArray();
    whole = flow.after(Arrays.stream(seeds), this::staysWhole);
    splitsWeights =
        Arrays.stream(flow.arguments())
            .anyMatch(array -> !ledger.roles().isFromBatch(array) && isSplit(array));
  }

  boolean splitsWeights() {
    return splitsWeights;
  }

  long axes() {
    return axes;
  }

  boolean isWhole(int array) {
    return whole.get(array);
  }

  /** Those that are joined by an array, or by a source line as a loop's unrolled copies are. */
  List<Region> regions() {
    var joined = new UnionFind(flow.size());
    var firstByLine = new HashMap<String, Integer>();
    var arrayBySite = new LinkedHashMap<ThunkRef, Integer>();
    whole.stream()
        .forEach(array ->
            Arrays.stream(flow.users(array))
                .filter(whole::get)
                .forEach(user -> joined.union(array, user)));
    Stream.of(ledger.kernels().stream().map(Kernel::site), ledger.asyncWork(), ledger.collectives())
        .flatMap(sites -> sites)
        .forEach(site -> {
          int[] touched =
              IntStream.concat(
                      Arrays.stream(flow.operands(site)),
                      Arrays.stream(flow.results(site)).map(this::asFilled))
                  .filter(whole::get)
                  .toArray();
          if (touched.length > 0) {
            arrayBySite.put(site, touched[0]);
            Arrays.stream(touched).forEach(array -> joined.union(array, touched[0]));
            if (Arrays.stream(flow.results(site)).anyMatch(whole::get)) {
              joined.union(
                  touched[0],
                  firstByLine.computeIfAbsent(ledger.places().source(site), _ -> touched[0]));
            }
          }
        });
    Map<Integer, List<Integer>> seedsByRegion =
        Arrays.stream(seeds).boxed().collect(Collectors.groupingBy(joined::find));
    return arrayBySite.keySet().stream()
        .collect(
            Collectors.groupingBy(
                site -> joined.find(requireNonNull(arrayBySite.get(site))),
                LinkedHashMap::new,
                Collectors.toList()))
        .entrySet()
        .stream()
        .filter(region -> region.getValue().stream().noneMatch(this::needsAllRows))
        .map(region ->
            new Region(seedsByRegion.getOrDefault(region.getKey(), List.of()), region.getValue()))
        .toList();
  }

  /**
   * For the blank stack that a scan fills, the loop's state that it becomes; else the array itself.
   */
  int asFilled(int array) {
    return ledger.roles().isFromBatch(array)
        ? array
        : Arrays.stream(flow.users(array))
            .filter(user -> Sites.opcode(flow.maker(user)) == Opcode.PARAMETER)
            .findFirst()
            .orElse(array);
  }

  /** The seed from which most of a region's time follows. */
  int origin(Region region) {
    var lines = new HashSet<String>();
    ToDoubleFunction<Integer> reachedMicros =
        seed -> {
          BitSet reached = flow.after(IntStream.of(seed), whole::get);
          return region.sites.stream()
              .filter(site -> Arrays.stream(flow.results(site)).anyMatch(reached::get))
              .mapToDouble(site ->
                  ledger.simulation().executions(site) * ledger.simulation().costMicros(site))
              .sum();
        };
    Map<Integer, Double> micros =
        region.seeds.stream()
            .sorted(
                Comparator.comparing(
                        (Integer seed) -> ledger.places().phase(flow.maker(seed)) == Phase.BACKWARD)
                    .thenComparing(seed -> Sites.opcode(flow.maker(seed)) == Opcode.ALL_REDUCE))
            .filter(seed ->
                lines.add(
                    Sites.opcode(flow.maker(seed)) + ledger.places().source(flow.maker(seed))))
            .limit(MOST_ORIGINS_TRIED)
            .collect(
                Collectors.toMap(
                    seed -> seed,
                    reachedMicros::applyAsDouble,
                    (first, _) -> first,
                    LinkedHashMap::new));
    return Collections.max(micros.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** The first kernel of some kinds that works on what a seed has made whole. */
  Optional<ThunkRef> firstUser(int seed, Predicate<KernelKind> counts) {
    var reached = new LinkedHashSet<>(List.of(seed));
    var pending = new ArrayDeque<>(reached);
    while (!pending.isEmpty()) {
      for (int user : flow.users(pending.remove())) {
        if (ledger
            .kernel(flow.maker(user))
            .filter(kernel -> counts.test(kernel.kind()))
            .isPresent()) {
          return Optional.of(flow.maker(user));
        }
        if (reached.add(user)) {
          pending.add(user);
        }
      }
    }
    return Optional.empty();
  }

  /** Whether a site is a collective along these axes that XLA chose. */
  boolean isXlasOwn(ThunkRef site) {
    return (Sites.axes(ledger, site) & axes) != 0 && !Sites.isByHand(ledger, site);
  }

  /** The operands of a kernel that are weights, or made of weights alone. */
  IntStream weights(ThunkRef site) {
    return Arrays.stream(flow.operands(site))
        .filter(array ->
            !ledger.roles().isFromBatch(array)
                && flow.shape(array).elementCount() >= LEAST_WEIGHT_ELEMENTS);
  }

  /**
   * A gather; or a sum of the rows that each device picked, or of its products with a slice of a
   * weight.
   */
  private boolean begins(int array) {
    ThunkRef site = flow.maker(array);
    if (variation.arguments().isWholeBatch(array)) {
      return !Sites.isByHand(ledger, site);
    }
    return isXlasOwn(site)
        && switch (Sites.opcode(site)) {
          case ALL_GATHER -> true;
          case ALL_REDUCE ->
              (beforeRepeatedProducts.get(array) && holdsMoreThanABatch(array))
                  || Arrays.stream(flow.inputs(array))
                      .mapToObj(flow::maker)
                      .anyMatch(maker ->
                          Sites.isProduct(ledger, maker) && weights(maker).anyMatch(this::isSplit));
          default -> false;
        };
  }

  /** A mean over the batch is smaller. */
  private boolean holdsMoreThanABatch(int array) {
    return ledger
        .roles()
        .batch()
        .allMatch(batch -> flow.shape(array).elementCount() > flow.shape(batch).elementCount());
  }

  private boolean staysWhole(int array) {
    ThunkRef site = flow.maker(array);
    if (!ledger.roles().isActivation(array)) {
      return false;
    }
    if ((Sites.axes(ledger, site) & axes) != 0) {
      return Sites.opcode(site) == Opcode.ALL_REDUCE || Sites.opcode(site) == Opcode.ALL_GATHER;
    }
    // Devices that have the same weights and get other results are working on other rows.
    return !(Sites.isProduct(ledger, site)
        && (axes & ~variation.of(array)) == 0
        && weights(site).findAny().isPresent()
        && weights(site).noneMatch(this::isSplit));
  }

  /** A device's own rows meet those of all, as its queries do the keys of a split sequence. */
  private boolean needsAllRows(ThunkRef site) {
    return Sites.isProduct(ledger, site)
        && ledger.places().phase(site) == Phase.FORWARD
        && weights(site).findAny().isEmpty()
        && Arrays.stream(flow.operands(site))
            .anyMatch(
                array -> ledger.roles().isActivation(array) && !whole.get(array) && isSplit(array));
  }

  boolean isSplit(int array) {
    return (variation.of(array) & axes) != 0;
  }
}
