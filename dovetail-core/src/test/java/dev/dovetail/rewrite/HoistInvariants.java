package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.edit.StateElement;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The example pass of docs/architecture.md: a gather of what a loop never changes goes ahead of it.
 *
 * <pre>
 * while { g = all-gather(w); use(g) }    =&gt;    g = all-gather(w); while { use(g) }
 * </pre>
 */
final class HoistInvariants implements Pass {
  @Override
  public Stream<Candidate> propose(Plan plan) {
    Computation entry = plan.module().entry();
    return IntStream.range(0, entry.size())
        .filter(id -> entry.instruction(id).opcode() == Opcode.WHILE)
        .mapToObj(id -> Loop.of(plan.module(), entry, id))
        .flatMap(loop ->
            IntStream.range(0, loop.body().size())
                .filter(id -> loop.body().instruction(id).opcode() == Opcode.ALL_GATHER)
                .mapToObj(id -> hoist(plan.module(), loop, id))
                .flatMap(Optional::stream));
  }

  private static Optional<Candidate> hoist(HloModule module, Loop loop, int id) {
    Instruction gather = loop.body().instruction(id);
    int element = loop.stateIn(loop.body().operandId(id, 0));
    if (element < 0 || !loop.isInvariant(element)) {
      return Optional.empty();
    }
    var editor = new ModuleEditor(module);
    ComputationEditor caller = editor.edit(module.entry().name());
    String name = loop.instruction().name();
    String initial = caller.get(loop.instruction().operands().getFirst()).operands().get(element);
    Map<String, String> copies =
        caller.cloneSlice(
            loop.body(),
            List.of(gather.name()),
            Map.of(gather.operands().getFirst(), initial),
            name);
    StateElement kept = editor.extendState(module.entry().name(), name, copies.get(gather.name()));
    kept.body().replaceWithExisting(gather.name(), kept.inBody());
    kept.body().removeDeadCode();
    caller.removeDeadCode();
    return Optional.of(new Candidate(editor.result()));
  }
}
