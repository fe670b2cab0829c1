package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.OpNames;
import java.util.Set;

/**
 * One way of running modules on symbols. Only terms of the same reading can be compared.
 *
 * @param inDetail whether loops that constants decide run iteration by iteration, and fusions
 *     instruction by instruction. Otherwise each loop runs once, on symbols for its state
 * @param reassociates whether the laws of {@link Sums} hold as well
 * @param longLoops the names of the given module's loops that are not followed even so
 */
record Reading(
    Terms terms,
    Folding folding,
    Routes routes,
    Premise premise,
    boolean inDetail,
    boolean reassociates,
    Set<String> longLoops) {
  static Reading of(DeviceGrid grid, Premise premise, Attempt attempt, Set<String> longLoops) {
    var terms = new Terms();
    var folding = new Folding(terms, grid);
    return new Reading(
        terms,
        folding,
        new Routes(terms, folding, grid),
        premise,
        attempt != Attempt.AS_WRITTEN,
        attempt == Attempt.REASSOCIATED,
        longLoops);
  }

  /** Whether a loop runs trip by trip. A loop's copies and its rewritten self go as it does. */
  boolean follows(Instruction loop) {
    return inDetail
        && !longLoops.contains(loop.name())
        && OpNames.beforeUnrolling(loop.name()).stream().noneMatch(longLoops::contains);
  }
}
