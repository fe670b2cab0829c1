package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Unrolls the counted loops of the entry, and gives each copy of a slice its own offset. It gives
 * the gate a large candidate with other instructions and other loops.
 */
final class Unroll implements Pass {
  @Override
  public Stream<Candidate> propose(Plan plan) {
    var editor = new ModuleEditor(plan.module());
    Computation entry = plan.module().entry();
    for (int id = 0; id < entry.size(); id++) {
      if (entry.instruction(id).opcode() == Opcode.WHILE) {
        Loop loop = Loop.of(plan.module(), entry, id);
        loop.tripCount().ifPresent(trips -> unroll(editor, loop, trips));
      }
    }
    return Stream.of(new Candidate(editor.result()));
  }

  private static void unroll(ModuleEditor editor, Loop loop, long trips) {
    ComputationEditor caller = editor.edit(editor.original().entry().name());
    String name = loop.instruction().name();
    String state = caller.get(name).operands().getFirst();
    Computation body = loop.body();
    String parameter = body.instruction(body.parameterId(0)).name();
    for (long trip = 0; trip < trips; trip++) {
      Map<String, String> copies =
          caller.cloneSlice(body, List.of(body.root().name()), Map.of(parameter, state), name);
      state = copies.get(body.root().name());
      copies.remove(parameter);
      for (String copy : copies.values()) {
        fixOffsets(editor, caller, caller.get(copy), 0, trip);
      }
    }
    caller.replaceWithExisting(name, state);
  }

  /** The depth counts the loops between an instruction and the one that is unrolled. */
  private static void fixOffsets(
      ModuleEditor editor, ComputationEditor host, Instruction instruction, int depth, long trip) {
    SliceOffsets.of(instruction)
        .filter(offsets -> offsets.moves() && offsets.loopIndex().orElse(0) == depth)
        .map(offsets ->
            "{\"dynamic_slice_config\":{\"byte_offset\":\"" + offsets.bytesAt(trip) + "\"}}")
        .ifPresent(config -> host.update(Keys.BACKEND_CONFIG.set(instruction, config)));
    int inner = depth + (instruction.opcode() == Opcode.WHILE ? 1 : 0);
    for (String name : instruction.calledComputations()) {
      ComputationEditor callee = editor.edit(name);
      callee.instructions().forEach(each -> fixOffsets(editor, callee, each, inner, trip));
    }
  }
}
