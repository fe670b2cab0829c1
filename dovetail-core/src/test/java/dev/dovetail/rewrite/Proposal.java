package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.RunOptions;
import dev.dovetail.gate.Gate;
import dev.dovetail.gate.Judgement;
import dev.dovetail.gate.Judging;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.runtime.Runs;
import java.nio.file.Path;
import java.util.List;

/** What a pass makes of a module for four devices. */
record Proposal(HloModule given, Candidate candidate, Gate.Limits limits) {
  static Proposal of(Pass pass, HloModule given) {
    Dovetail.verify(given);
    return new Proposal(
        given,
        pass.propose(Judging.plan(given)).findFirst().orElseThrow(),
        pass instanceof SinkSums ? Gate.Limits.NONE.withReassociation() : Gate.Limits.NONE);
  }

  static void assertLeaves(Pass pass, HloModule given) {
    Dovetail.verify(given);
    assertThat(pass.propose(Judging.plan(given))).isEmpty();
  }

  /** A module with each odd pattern, which its text must hold, replaced by the next string. */
  static HloModule edited(HloModule module, String... pairs) {
    String text = Dovetail.print(module);
    for (int i = 0; i < pairs.length; i += 2) {
      assertThat(text).containsPattern(pairs[i]);
      text = text.replaceAll(pairs[i], pairs[i + 1]);
    }
    return Dovetail.parse(text);
  }

  HloModule result() {
    return candidate.module();
  }

  /** The gate accepts it, and a run gives the same bits. */
  Proposal assertSound(Path folder) {
    assertThat(verdict(result())).isEqualTo("accepted");
    var runs = new Runs(folder);
    assertThat(runs.outputs(result(), RunOptions.defaults()))
        .hasSameBinaryContentAs(runs.outputs(given, RunOptions.defaults()));
    return this;
  }

  /** The gate's verdict on the result with a bug planted in it, as by {@link #edited}. */
  String verdictWith(String... pairs) {
    return verdict(edited(result(), pairs));
  }

  private String verdict(HloModule module) {
    return new Gate(Judging.plan(given)).judge(module, limits) instanceof Judgement.Refused refused
        ? refused.rule() + ": " + refused.reason()
        : "accepted";
  }

  /** The opcodes of what takes time in a computation, with the last of each callee. */
  List<String> kernels(String computation) {
    return result().computation(computation).instructions().stream()
        .filter(each -> !Effects.isFree(each) && !each.opcode().isDone())
        .map(each -> AsyncOps.work(result(), each))
        .map(each ->
            each.opcode() == Opcode.FUSION
                ? "fused " + result().callees(each).getFirst().root().opcodeText()
                : each.opcodeText())
        .toList();
  }

  List<String> kernels() {
    return kernels(result().entry().name());
  }
}
