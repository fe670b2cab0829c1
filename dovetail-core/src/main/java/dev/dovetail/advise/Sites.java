package dev.dovetail.advise;

import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Thunk;
import dev.dovetail.simulate.ThunkRef;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What kernels, copies and collectives are, and what some come to together. */
final class Sites {
  /** Within these the user writes the collectives, so they are meant. */
  private static final List<String> BY_HAND =
      List.of("shard_map", "shmap_body", "pmap(", "custom_partitioning");

  private Sites() {}

  /** Their time in a step. */
  static double micros(Ledger ledger, Collection<ThunkRef> sites) {
    return sites.stream().mapToDouble(site -> micros(ledger, site)).sum();
  }

  static double micros(Ledger ledger, ThunkRef site) {
    return ledger
        .kernel(site)
        .map(Kernel::totalMicros)
        .orElseGet(
            () -> ledger.simulation().executions(site) * ledger.simulation().costMicros(site));
  }

  /** How often they run in a step. */
  static long executions(Ledger ledger, Collection<ThunkRef> sites) {
    return Math.round(sites.stream().mapToDouble(ledger.simulation()::executions).sum());
  }

  /** The line that has most of their time. */
  static String costliestLine(Ledger ledger, Collection<ThunkRef> sites) {
    var byLine = new LinkedHashMap<String, Double>();
    sites.forEach(
        site -> byLine.merge(ledger.places().source(site), micros(ledger, site), Double::sum));
    byLine.remove("");
    return byLine.entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse("");
  }

  /** The step without them. */
  static WhatIf without(Ledger ledger, Collection<ThunkRef> sites) {
    var change = new WhatIf(ledger);
    sites.forEach(change::without);
    return change;
  }

  /** Whether so much time could be worth telling, and so worth a simulation. */
  static boolean matters(Ledger ledger, double micros) {
    return micros > Advisers.LEAST_SHARE_OF_STEP * ledger.stepMicros();
  }

  /** Whether a site runs on the device without communicating: a kernel, or async work. */
  static boolean isLocalWork(Ledger ledger, ThunkRef site) {
    return ledger.kernel(site).isPresent()
        || (site.thunk() instanceof Thunk.Start start
            && start.communications().isEmpty()
            && start.program().isEmpty());
  }

  static KernelKind kind(Ledger ledger, ThunkRef site) {
    return ledger
        .kernel(site)
        .map(Kernel::kind)
        .orElseGet(() ->
            KernelKind.of(
                ledger.module(), AsyncOps.work(ledger.module(), site.thunk().instruction())));
  }

  static boolean isProduct(Ledger ledger, ThunkRef site) {
    return ledger.kernel(site).filter(kernel -> kernel.kind().isProduct()).isPresent();
  }

  /** That of a collective's plain operation, or else of the instruction. */
  static Opcode opcode(ThunkRef site) {
    List<Communication> communications = site.thunk().communications();
    return communications.isEmpty()
        ? site.thunk().instruction().opcode()
        : communications.getFirst().opcode();
  }

  static boolean isByHand(Ledger ledger, ThunkRef site) {
    String opName = ledger.places().opName(site);
    return BY_HAND.stream().anyMatch(opName::contains);
  }

  /** The axes along which a site communicates. */
  static long axes(Ledger ledger, ThunkRef site) {
    return ArgumentAxes.union(
        site.thunk().communications().stream().mapToLong(one -> ledger.axes().of(one.peers())));
  }

  static boolean gathersFirstDimension(ThunkRef site) {
    return opcode(site) == Opcode.ALL_GATHER
        && Keys.DIMENSIONS
            .of(site.thunk().communications().getFirst().operation())
            .equals(List.of(0L));
  }
}
