package dev.dovetail.advise;

import dev.dovetail.explain.CollectiveGroups;
import dev.dovetail.explain.Ledger;
import dev.dovetail.plan.Communication;
import dev.dovetail.result.Advice;
import dev.dovetail.result.Bound;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The collectives of a step that latency binds, and which of them no advice has told of yet. */
final class SmallCollectives {
  /** Fewer in a step are not worth a change to the program. */
  private static final int MANY = 8;

  /**
   * Arrays are worth replicating only while their copies take less than this share of the free
   * pool.
   */
  private static final double SHARE_OF_FREE_POOL = 0.25;

  private final Ledger ledger;
  private final Set<ThunkRef> untold;

  SmallCollectives(Ledger ledger) {
    this.ledger = ledger;
    untold =
        ledger
            .collectives()
            .filter(site -> isSmall(ledger, site))
            .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  Set<ThunkRef> untold() {
    return Collections.unmodifiableSet(untold);
  }

  /** The memory that advice may spend on replicas. */
  long freeBytes() {
    return (long)
        (SHARE_OF_FREE_POOL * (double) (ledger.poolBytes() - ledger.memory().peakBytes()));
  }

  private static boolean isSmall(Ledger ledger, ThunkRef site) {
    return site.thunk().communications().size() == 1
        && site.thunk().callees().isEmpty()
        && !communication(site).isSendOrReceive()
        && CollectiveGroups.bound(ledger, communication(site)) == Bound.LATENCY;
  }

  static Communication communication(ThunkRef site) {
    return site.thunk().communications().getFirst();
  }

  /** Tells of some collectives, if they are many and matter. */
  Optional<Advice> advice(
      List<ThunkRef> sites, String cause, String action, WhatIf change, long savedBytes) {
    long executions = Sites.executions(ledger, sites);
    double micros = Sites.micros(ledger, sites);
    if (executions < MANY || !Sites.matters(ledger, micros)) {
      return Optional.empty();
    }
    sites.forEach(untold::remove);
    return Optional.of(
        new Advice(
            Advice.Kind.SMALL_COLLECTIVES,
            "%s That is %s of up to %s, which take %s, most of it latency."
                .formatted(
                    cause,
                    Units.count(executions, "collective"),
                    Units.bytes(
                        sites.stream()
                            .mapToLong(site -> communication(site).bytes())
                            .max()
                            .orElseThrow()),
                    Units.time(micros)),
            action,
            Sites.costliestLine(ledger, sites),
            change.savedMicros(),
            savedBytes));
  }
}
