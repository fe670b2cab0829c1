package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.spelling.Renaming;
import dev.dovetail.hlo.view.BackendConfig;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.NameSupply;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * A dump with the collectives that XLA made plain after scheduling as {@link AsyncPair}s again.
 *
 * <p>The start has its old name and the work the collective's, so a profile of either applies. No
 * start is in place, not even an all-reduce's, so none overwrites what the plain collective left
 * alone.
 */
public final class Reopening {
  private final HloModule module;
  private final Map<String, Instruction> plainByStart = new HashMap<>();

  private Reopening(HloModule dump) {
    NameSupply names = NameSupply.of(dump);
    Set<Computation> running = Set.copyOf(ControlFlow.computations(dump));
    var computations = new ArrayList<Computation>();
    for (Computation computation : dump.computations()) {
      Computation reopened =
          running.contains(computation) ? reopen(computation, names, computations) : computation;
      computations.add(reopened);
    }
    module = dump.withComputations(computations);
  }

  /** Empty if XLA has made no collective plain. */
  public static Optional<Reopening> of(HloModule dump) {
    boolean any =
        ControlFlow.computations(dump).stream()
            .flatMap(computation -> computation.instructions().stream())
            .anyMatch(Collectives::wasAsync);
    return any ? Optional.of(new Reopening(dump)) : Optional.empty();
  }

  public HloModule module() {
    return module;
  }

  /** A reordering of {@link #module}, with each pair that still overlaps nothing as it was. */
  public HloModule closeIdle(Plan reordered) {
    var closed = new HashMap<String, Computation>();
    var unused = new HashSet<String>();
    reordered
        .blocks()
        .forEach(block -> closed.put(block.computation().name(), close(block, unused)));
    return reordered
        .module()
        .withComputations(
            reordered.module().computations().stream()
                .filter(computation -> !unused.contains(computation.name()))
                .map(computation -> closed.getOrDefault(computation.name(), computation))
                .toList());
  }

  private Computation reopen(Computation computation, NameSupply names, List<Computation> works) {
    var result = new ArrayList<Instruction>();
    var renamed = new HashMap<String, String>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction plain = Renaming.uses(computation.instruction(id), renamed);
      if (Collectives.wasAsync(plain)) {
        String earlier = OpNames.whenScheduled(plain);
        var pair =
            AsyncPair.of(
                BackendConfig.withoutSync(plain),
                computation.operandShapes(id),
                names.fresh(earlier.equals(plain.name()) ? earlier + "-start" : earlier),
                plain.name(),
                names);
        works.add(pair.work());
        result.add(pair.start());
        result.add(pair.done());
        renamed.put(plain.name(), pair.done().name());
        plainByStart.put(pair.start().name(), plain);
      } else {
        result.add(plain);
      }
    }
    return Renaming.root(computation, result, renamed);
  }

  private Computation close(Block block, Set<String> unused) {
    BitSet idle = Synchronization.turning(block, Permutations.identity(block.size()));
    IntPredicate closes =
        id ->
            id >= 0
                && idle.get(id)
                && plainByStart.containsKey(block.step(id).instruction().name());
    var result = new ArrayList<Instruction>();
    var renamed = new HashMap<String, String>();
    for (int id = 0; id < block.size(); id++) {
      if (block.step(id) instanceof Step.Done(Instruction done, int startId)
          && closes.test(startId)) {
        Instruction start = block.step(startId).instruction();
        Instruction plain = requireNonNull(plainByStart.get(start.name()));
        result.add(
            plain
                .withOperands(start.operands())
                .withControlPredecessors(start.controlPredecessors()));
        renamed.put(done.name(), plain.name());
        unused.addAll(start.calledComputations());
      } else if (!closes.test(id)) {
        result.add(block.step(id).instruction());
      }
    }
    result.replaceAll(each -> Renaming.uses(each, renamed));
    return Renaming.root(block.computation(), result, renamed);
  }
}
