package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** A step's work on large arrays, and which of its copies no advice has told of yet. */
final class CopySites {
  /**
   * The copy of a smaller array costs its launch, which XLA may spend elsewhere once it is gone.
   */
  private static final long LEAST_BYTES = 1 << 20;

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Lineage lineage;
  private final List<ThunkRef> work;
  private final Set<ThunkRef> untold = new LinkedHashSet<>();
  private final BitSet returned = new BitSet();

  CopySites(Ledger ledger, Lineage lineage) {
    this.ledger = ledger;
    flow = ledger.flow();
    this.lineage = lineage;
    // What moves to or from the host is offloaded on purpose.
    work =
        ThunkRef.all(ledger.plan())
            .filter(site ->
                Sites.isLocalWork(ledger, site)
                    && flow.touched(site).anyMatch(array -> lineage.bytes(array) >= LEAST_BYTES)
                    && flow.touched(site).noneMatch(array -> flow.shape(array).isOnHost()))
            .toList();
    work.stream().filter(site -> Sites.kind(ledger, site) == KernelKind.COPY).forEach(untold::add);
    Arrays.stream(flow.returned()).map(lineage::firstVersion).forEach(returned::set);
  }

  /** Kernels and async work, whether or not they only copy. */
  List<ThunkRef> work() {
    return work;
  }

  Set<ThunkRef> untold() {
    return Collections.unmodifiableSet(untold);
  }

  /** Whether the step returns a version of an array. */
  boolean isReturned(int firstVersion) {
    return returned.get(firstVersion);
  }

  /** Tells of some copies, if they matter. No later advice has them either way. */
  Optional<Advice> advice(
      Collection<ThunkRef> copies, String finding, String action, String source) {
    copies.forEach(untold::remove);
    double micros = Sites.micros(ledger, copies);
    return !Sites.matters(ledger, micros)
        ? Optional.empty()
        : Optional.of(
            new Advice(
                Advice.Kind.COPIES,
                "%s: %s a step, which take %s."
                    .formatted(
                        finding,
                        Units.count(Sites.executions(ledger, copies), "kernel"),
                        Units.time(micros)),
                action,
                source,
                Sites.without(ledger, copies).savedMicros(),
                0));
  }

  boolean isPlainCopy(ThunkRef site) {
    Opcode opcode = site.thunk().instruction().opcode();
    return (opcode == Opcode.COPY || opcode == Opcode.COPY_START)
        && flow.operands(site).length == 1;
  }

  boolean has(ThunkRef site, Opcode opcode) {
    return Operation.at(ledger.module(), site).stream()
        .anyMatch(operation -> operation.opcode() == opcode && operation.elements() > 1);
  }

  String names(Collection<ThunkRef> copies) {
    return names(
        copies.stream().flatMapToInt(site -> lineage.largest(flow.operands(site)).stream()));
  }

  String names(IntStream arrays) {
    List<String> names = lineage.argumentNames(arrays);
    return names.isEmpty() ? "the loop's state" : Units.some(names);
  }
}
