package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.DeviceGrid;

/**
 * One way of running modules on symbols. Only terms of the same reading can be compared.
 *
 * @param inDetail whether loops that constants decide run iteration by iteration, and fusions
 *     instruction by instruction. Otherwise each loop runs once, on symbols for its state
 * @param reassociates whether the laws of {@link Sums} hold as well
 */
record Reading(
    Terms terms,
    Folding folding,
    Routes routes,
    Premise premise,
    boolean inDetail,
    boolean reassociates) {
  static Reading of(DeviceGrid grid, Premise premise, Attempt attempt) {
    var terms = new Terms();
    var folding = new Folding(terms, grid);
    return new Reading(
        terms,
        folding,
        new Routes(terms, folding, grid),
        premise,
        attempt != Attempt.AS_WRITTEN,
        attempt == Attempt.REASSOCIATED);
  }
}
