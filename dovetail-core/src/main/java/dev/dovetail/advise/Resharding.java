package dev.dovetail.advise;

import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Prices a change of sharding: work that devices share out, and collectives that go and come. */
final class Resharding {
  /**
   * What XLA makes of another sharding is less sure than other predictions, so more must be at
   * stake.
   */
  static final double LEAST_SHARE_OF_STEP = 0.03;

  /** What may be meant as tensor parallelism is called a mistake only if it loses this much. */
  static final double LEAST_SHARE_AGAINST_DESIGN = 0.25;

  /** A collective that is hidden still slows the kernels beside it, and XLA does not hide all. */
  private static final double COSTLY_SHARE_OF_NEW_COLLECTIVE = 0.6;

  /** The share of the peak rate that a product of ordinary proportions reaches within a step. */
  private static final double USUAL_SHARE_OF_PEAK = 0.72;

  private final Ledger ledger;
  private final WhatIf change;
  private final Map<Long, List<Integer>> groups = new HashMap<>();
  private double repeatedMicros;
  private double removedMicros;
  private double addedMicros;
  private double addedAtEndMicros;

  Resharding(Ledger ledger) {
    this.ledger = ledger;
    change = new WhatIf(ledger);
  }

  /** Devices along some axes, which each do all of a kernel's work, do a share each. */
  void shareOut(Kernel kernel, long axes) {
    if (axes != 0) {
      double launchMicros =
          Math.min(kernel.aloneMicros(), ledger.cluster().number("gpu.launch_us"));
      change.takes(
          kernel.site(),
          launchMicros + (kernel.aloneMicros() - launchMicros) / ledger.axes().size(axes));
      repeatedMicros += kernel.totalMicros();
    }
  }

  /** A kernel does the same arithmetic on a share of its bytes. */
  void shrink(Kernel kernel, double shareOfBytes) {
    KernelModel.Demand demand = kernel.demand();
    double micros =
        kernel.kind().isProduct()
            ? Math.max(
                demand.tensorMicros() / USUAL_SHARE_OF_PEAK, demand.memoryMicros() * shareOfBytes)
            : kernel.aloneMicros() * shareOfBytes;
    change.takes(kernel.site(), Math.min(kernel.aloneMicros(), micros));
  }

  /** A fill or a copy moves a share of its bytes. */
  void scale(ThunkRef site, double keptShare) {
    change.takes(site, keptShare * ledger.simulation().costMicros(site));
  }

  /** A collective sends only a share of its bytes, or is gone. */
  void reduce(ThunkRef collective, double keptShare) {
    scale(collective, keptShare);
    removedMicros +=
        (1 - keptShare)
            * ledger.simulation().costMicros(collective)
            * ledger.simulation().executions(collective);
  }

  /** A new collective runs so many times among the step's other work. */
  void add(Opcode opcode, long axes, double bytes, double executions) {
    addedMicros += executions * micros(opcode, axes, bytes);
  }

  /** A new collective runs after all else. */
  void addAtEnd(Opcode opcode, long axes, double bytes) {
    addedAtEndMicros += micros(opcode, axes, bytes);
  }

  /** The time of the kernels that are shared out, as they are now. */
  double repeatedMicros() {
    return repeatedMicros;
  }

  /** Sentences on the time that the repeated kernels and the needless collectives take now. */
  String losses() {
    return (Sites.matters(ledger, repeatedMicros)
            ? " Kernels that they all repeat take " + Units.time(repeatedMicros) + "."
            : "")
        + (Sites.matters(ledger, removedMicros)
            ? " Sending whole activations takes " + Units.time(removedMicros) + "."
            : "");
  }

  double savedMicros() {
    double stepMicros = ledger.stepMicros();
    // A simulation is dear, and cannot save more than the operations take.
    if (change.grossMicros() < Advisers.LEAST_SHARE_OF_STEP * stepMicros) {
      return 0;
    }
    return Math.min(
            change.savedMicros() - COSTLY_SHARE_OF_NEW_COLLECTIVE * addedMicros,
            stepMicros - addedMicros)
        - addedAtEndMicros;
  }

  /** The time of a collective along some axes. */
  double micros(Opcode opcode, long axes, double bytes) {
    return axes == 0
        ? 0
        : ledger
            .links()
            .micros(opcode, groups.computeIfAbsent(axes, ledger.axes()::group), (long) bytes);
  }
}
