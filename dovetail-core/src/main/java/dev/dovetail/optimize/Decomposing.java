package dev.dovetail.optimize;

import dev.dovetail.gate.Gate;
import dev.dovetail.gate.Judgement;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Decomposition;
import dev.dovetail.rewrite.Candidate;
import dev.dovetail.rewrite.CycleSplitter;
import dev.dovetail.rewrite.Decomposable;
import dev.dovetail.rewrite.Pass;
import dev.dovetail.rewrite.PermuteDecomposer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Turns collective-permutes into sends and receives, as far as the gate accepts that. */
public final class Decomposing {
  private Decomposing() {}

  public static Decomposition of(
      Plan plan, Decomposable wanted, boolean splitCycles, List<String> earlierNotes) {
    List<String> notes =
        Stream.concat(earlierNotes.stream(), Elisions.warning(plan.module()).stream()).toList();
    var gate = new Gate(plan);
    Pass decomposer = new PermuteDecomposer(wanted);
    Pass pass = splitCycles ? CycleSplitter.pass(wanted).then(decomposer) : decomposer;
    var refusals = new ArrayList<String>();
    for (Iterator<Candidate> candidates = pass.propose(plan).iterator(); candidates.hasNext(); ) {
      Candidate candidate = candidates.next();
      if (candidate.module().computations().equals(plan.module().computations())) {
        return new Decomposition(plan.module(), permutes(candidate), gate.givenVerdict(), notes);
      }
      switch (gate.judge(candidate.module(), Gate.Limits.NONE)) {
        case Judgement.Accepted accepted -> {
          return new Decomposition(
              Provenance.erased(candidate.module()),
              permutes(candidate),
              accepted.verdict(),
              notes);
        }
        case Judgement.Refused refused -> refusals.add(refused.reason());
      }
    }
    return new Decomposition(
        plan.module(), leftWhole(plan, refusals.getLast()), gate.givenVerdict(), notes);
  }

  private static List<Decomposition.Permute> permutes(Candidate candidate) {
    return candidate.remarks().stream()
        .map(remark ->
            new Decomposition.Permute(remark.instruction(), remark.rewritten(), remark.detail()))
        .toList();
  }

  private static List<Decomposition.Permute> leftWhole(Plan plan, String reason) {
    return plan.blocks().stream()
        .flatMap(block -> block.thunks().stream())
        .filter(thunk ->
            thunk.communications().stream()
                .anyMatch(one -> one.opcode() == Opcode.COLLECTIVE_PERMUTE))
        .map(thunk ->
            new Decomposition.Permute(
                thunk.instruction().name(),
                false,
                "left whole: the decomposed module was refused, as " + reason))
        .toList();
  }
}
