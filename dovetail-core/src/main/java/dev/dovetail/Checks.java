package dev.dovetail;

import dev.dovetail.check.HangChecker;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.verify.Verifier;
import dev.dovetail.hlo.view.Literals;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Partitioning;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.result.Decomposition;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import dev.dovetail.rewrite.PermuteDecomposer;
import dev.dovetail.util.Permutations;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Looks for hangs, and keeps a pass from introducing one. */
final class Checks {
  private Checks() {}

  static HangCheck check(List<HloModule> modules, Options options) {
    if (modules.isEmpty()) {
      throw new IllegalArgumentException("expected one or more modules");
    }
    var notes = new ArrayList<String>();
    modules.forEach(Partitioning::require);
    DeviceGrid grid =
        JobSize.of(modules.getFirst(), options.devices(), options.replicas(), notes::add);
    if (grid.deviceCount() % modules.size() != 0) {
      throw new InvalidInputException(
          Position.of(modules.getFirst().entry().root().position().file()),
          "a job of "
              + Units.count(grid.deviceCount(), "device")
              + " cannot be shared evenly by these "
              + modules.size()
              + " processes; give one dump for each process");
    }
    for (HloModule module : modules.subList(1, modules.size())) {
      DeviceGrid own = JobSize.of(module, options.devices(), options.replicas(), _ -> {});
      if (!own.equals(grid) && JobSize.statedSize(module).isPresent()) {
        throw new InvalidInputException(
            Position.of(module.entry().root().position().file()),
            "this dump is not of the same job as the first: it has "
                + Units.count(own.replicas(), "replica")
                + " of "
                + Units.count(own.partitions(), "partition"));
      }
    }
    if (!modules.stream().allMatch(HloModule::isScheduled)) {
      notes.add("The module has no schedule, so the order in which it is written is checked.");
    }
    List<Plan> plans = modules.stream().map(module -> options.plan(module, grid)).toList();
    HangCheck check = HangChecker.check(plans, notes);
    if (check.verdict() == Verdict.SAFE
        && plans.size() == 1
        && wouldBeMarkedAnew(plans.getFirst())) {
      HangChecker.checkRecompiled(plans.getFirst()).findings().stream()
          .findFirst()
          .ifPresent(finding ->
              notes.add(
                  "Compiled in this very order, XLA would make more collectives synchronous, which"
                      + " is not proved safe (see "
                      + Units.some(finding.sites().stream().map(Finding.Site::instruction).toList())
                      + "). dovetail schedule gives an order that is."));
    }
    return new HangCheck(
        check.verdict(),
        check.devices(),
        check.findings(),
        Stream.concat(check.notes().stream(), notes.stream()).distinct().toList());
  }

  /** Why a rewritten plan is not safe although the original was; empty if that is not so. */
  static Optional<String> regression(Plan original, Plan rewritten) {
    Optional<String> asWritten =
        regression(original, rewritten, plan -> HangChecker.check(List.of(plan), List.of()));
    return asWritten.isPresent()
            || (!wouldBeMarkedAnew(rewritten) && rewritten.streams().areCertain(true))
        ? asWritten
        : regression(original, rewritten, HangChecker::checkRecompiled);
  }

  private static Optional<String> regression(
      Plan original, Plan rewritten, Function<Plan, HangCheck> checker) {
    HangCheck after = checker.apply(rewritten);
    return after.verdict() == Verdict.SAFE || checker.apply(original).verdict() != Verdict.SAFE
        ? Optional.empty()
        : Optional.of(after.findings().getFirst().message());
  }

  private static boolean wouldBeMarkedAnew(Plan plan) {
    return plan.module().isScheduled()
        && plan.blocks().stream()
            .anyMatch(block ->
                Synchronization.turning(block, Permutations.identity(block.size())).stream()
                    .anyMatch(id -> !block.step(id).bypassesQueue()));
  }

  static Decomposition decompose(HloModule module, Options options) {
    Partitioning.require(module);
    var notes = new ArrayList<String>();
    DeviceGrid grid = JobSize.of(module, options.devices(), options.replicas(), notes::add);
    PermuteDecomposer.Result result =
        PermuteDecomposer.apply(module, grid, options.decomposition());
    Verifier.verify(result.module());
    Plan original = options.plan(module, grid);
    Plan rewritten = original.withModule(result.module());
    elisionWarning(module).ifPresent(notes::add);
    Optional<String> regression = regression(original, rewritten);
    if (regression.isPresent()) {
      List<Decomposition.Permute> left =
          original.blocks().stream()
              .flatMap(block -> block.steps().stream())
              .filter(step ->
                  step.communications().stream()
                      .anyMatch(one -> one.opcode() == Opcode.COLLECTIVE_PERMUTE))
              .map(step ->
                  new Decomposition.Permute(
                      step.instruction().name(),
                      false,
                      "left whole: the decomposed module could hang. " + regression.get()))
              .toList();
      return new Decomposition(module, left, Verdict.SAFE, notes);
    }
    return new Decomposition(
        result.module(),
        result.permutes(),
        HangChecker.check(List.of(rewritten), List.of()).verdict(),
        notes);
  }

  static Optional<String> elisionWarning(HloModule module) {
    List<String> elided =
        module.computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .filter(Literals::isElided)
            .map(Instruction::name)
            .toList();
    return elided.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "The output cannot be executed: the dump left out the value of "
                + Units.some(elided)
                + ". Dump with --xla_dump_large_constants=true.");
  }
}
