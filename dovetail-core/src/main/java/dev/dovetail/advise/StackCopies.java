package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The copies that come of holding all layers' arrays in one stack, as a scan does. */
final class StackCopies {
  /** A longer scan goes over time or data, and no one would unroll it. */
  private static final int MOST_LAYERS = 256;

  /** Unrolling costs compile time and moves the overlap of collectives, so it has to save more. */
  private static final double LEAST_SHARE_TO_UNROLL = 0.05;

  /** Unrolling leaves the copies out of arguments. It is enough if they are a smaller share. */
  private static final double MOST_SHARE_LEFT_BY_UNROLLING = 0.1;

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Lineage lineage;
  private final CopySites sites;

  StackCopies(Ledger ledger, Lineage lineage, CopySites sites) {
    this.ledger = ledger;
    this.lineage = lineage;
    this.sites = sites;
    flow = ledger.flow();
  }

  /** One layer's part is copied out of a stack or into one, and stacks are cleared and copied. */
  Optional<Advice> advice() {
    var stacks = new BitSet();
    var copies = new LinkedHashSet<ThunkRef>();
    for (ThunkRef site : sites.work()) {
      int[] own = stacksAt(site);
      Arrays.stream(own).forEach(stacks::set);
      if (own.length > 0 && (onlyMovesLayer(site) || onlyStoresResidual(site, own))) {
        copies.add(site);
      }
    }
    String source = Sites.costliestLine(ledger, copies);
    sites.work().stream().filter(site -> clearsOrCopiesWhole(site, stacks)).forEach(copies::add);
    List<ThunkRef> ofArguments =
        copies.stream()
            .filter(site ->
                flow.touched(site)
                    .map(lineage::firstVersion)
                    .anyMatch(array ->
                        stacks.get(array)
                            && (lineage.isArgument(array) || sites.isReturned(array))))
            .toList();
    String names =
        sites.names(
            ofArguments.stream()
                .flatMapToInt(flow::touched)
                .filter(array -> stacks.get(lineage.firstVersion(array))));
    String action =
        Sites.micros(ledger, ofArguments)
                < MOST_SHARE_LEFT_BY_UNROLLING * Sites.micros(ledger, copies)
            ? "Pass unroll=True to lax.scan, or write the loop in Python. The step takes longer to"
                + " compile."
            : "Unstack the arrays of "
                + names
                + " into lists with one for each layer or iteration, and loop over them in Python."
                + " Indexing the stack, or scan's unroll=, still copies.";
    return sites
        .advice(
            copies,
            "Each layer's part is copied out of a stack of all layers, or stored in one",
            action,
            source)
        .filter(advice -> advice.savedMicros() > LEAST_SHARE_TO_UNROLL * ledger.stepMicros());
  }

  /** The first versions of the stacks of which a site reads or writes one layer. */
  private int[] stacksAt(ThunkRef site) {
    long trips = lineage.trips(site.block());
    var found = IntStream.builder();
    for (Operation operation : Operation.at(ledger.module(), site)) {
      long layers = operation.stackLength();
      boolean isFixed = operation.opcode() == Opcode.SLICE;
      // XLA may peel iterations off a loop, and run two in one.
      if (layers > 1
          && layers <= MOST_LAYERS
          && (isFixed || (trips <= layers && layers <= 2 * (trips + 1) && trips > 1))) {
        Arrays.stream(flow.operands(site))
            .filter(array -> lineage.elements(array) == operation.operandElements(0))
            .map(lineage::firstVersion)
            .filter(array -> !isFixed || lineage.isArgument(array))
            .forEach(found);
      }
    }
    return found.build().toArray();
  }

  /** A transpose is still needed once the layer has an array of its own. */
  private boolean onlyMovesLayer(ThunkRef site) {
    return sites.untold().contains(site) && !sites.has(site, Opcode.TRANSPOSE);
  }

  /** Without a loop between them, XLA fuses such arithmetic into the kernel that needs it. */
  private boolean onlyStoresResidual(ThunkRef site, int[] stacks) {
    return Sites.kind(ledger, site) == KernelKind.OTHER
        && !sites.has(site, Opcode.REDUCE)
        && Arrays.stream(flow.results(site))
            .map(lineage::firstVersion)
            .allMatch(result ->
                !sites.isReturned(result)
                    && Arrays.stream(stacks).anyMatch(stack -> stack == result));
  }

  private boolean clearsOrCopiesWhole(ThunkRef site, BitSet stacks) {
    int[] results = flow.results(site);
    if (Arrays.stream(flow.operands(site)).allMatch(array -> lineage.elements(array) == 1)) {
      return Arrays.stream(results).anyMatch(stacks::get);
    }
    return sites.untold().contains(site)
        && !sites.has(site, Opcode.DYNAMIC_UPDATE_SLICE)
        && Arrays.stream(flow.operands(site))
            .allMatch(array -> lineage.elements(array) == lineage.elements(results[0]))
        && flow.touched(site)
            .map(lineage::firstVersion)
            .anyMatch(array ->
                stacks.get(array)
                    && (!lineage.isArgument(array)
                        || site.thunk().instruction().opcode() != Opcode.COPY));
  }

  /** The sites that do nothing but clear some stacks, or store a layer in them. */
  static List<ThunkRef> writers(Ledger ledger, Lineage lineage, BitSet stacks) {
    ArrayFlow flow = ledger.flow();
    return ThunkRef.all(ledger.plan())
        .filter(site -> Sites.isLocalWork(ledger, site) && !Sites.kind(ledger, site).isProduct())
        .filter(site ->
            Arrays.stream(flow.results(site))
                .allMatch(array -> stacks.get(lineage.firstVersion(array))))
        .filter(site ->
            Arrays.stream(flow.operands(site)).allMatch(array -> lineage.elements(array) == 1)
                || Operation.at(ledger.module(), site).stream()
                    .anyMatch(operation -> operation.opcode() == Opcode.DYNAMIC_UPDATE_SLICE))
        .toList();
  }
}
