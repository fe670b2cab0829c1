package dev.dovetail.rewrite;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Permutations;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Turns the collectives of a dump that XLA made plain after scheduling into {@link AsyncPair}s
 * again. Once there is a new order, {@link #closing} undoes that wherever they still overlap
 * nothing.
 *
 * <p>The start has its old name and the work the collective's, so a profile of either applies. No
 * start is in place, not even an all-reduce's, so none overwrites what the plain collective left
 * alone.
 */
public final class Reopening implements Pass {
  /** There is no candidate if XLA has made no collective plain. */
  @Override
  public Stream<Candidate> propose(Plan dump) {
    if (madePlain(dump).isEmpty()) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(dump.module());
    for (Block block : dump.blocks()) {
      Computation computation = block.computation();
      for (int id = 0; id < computation.size(); id++) {
        if (Collectives.wasAsync(computation.instruction(id))) {
          ComputationEditor body = editor.edit(computation.name());
          Instruction plain = body.get(computation.instruction(id).name());
          String earlier = OpNames.whenScheduled(plain);
          var pair =
              AsyncPair.of(
                  BackendConfig.withoutSync(plain),
                  computation.operandShapes(id),
                  editor.freshName(earlier.equals(plain.name()) ? earlier + "-start" : earlier),
                  plain.name(),
                  editor);
          body.replace(plain.name(), List.of(pair.start(), pair.done()));
        }
      }
    }
    return Stream.of(new Candidate(editor.result()));
  }

  /** The pass for a new order of what this one made of a dump. It has one candidate. */
  public static Pass closing(Plan dump) {
    Map<List<String>, Instruction> plain = madePlain(dump);
    return reordered -> {
      var editor = new ModuleEditor(reordered.module());
      reordered.blocks().forEach(block -> close(block, plain, editor));
      return Stream.of(new Candidate(editor.result()));
    };
  }

  private static void close(
      Block block, Map<List<String>, Instruction> madePlain, ModuleEditor editor) {
    String name = block.computation().name();
    for (int id :
        Synchronization.turning(block, Permutations.identity(block.size())).stream().toArray()) {
      var start = (Thunk.Start) block.thunk(id);
      Instruction plain =
          madePlain.get(
              List.of(name, AsyncOps.work(editor.original(), start.instruction()).name()));
      if (plain != null) {
        ComputationEditor body = editor.edit(name);
        Instruction begun = body.get(start.instruction().name());
        body.replace(
            block.thunk(start.doneId()).instruction().name(),
            List.of(
                plain
                    .withOperands(begun.operands())
                    .withControlPredecessors(begun.controlPredecessors())));
        body.replaceWithExisting(begun.name(), plain.name());
      }
    }
  }

  /** By the names of their computations and their own. */
  private static Map<List<String>, Instruction> madePlain(Plan dump) {
    var found = new HashMap<List<String>, Instruction>();
    for (Block block : dump.blocks()) {
      block.computation().instructions().stream()
          .filter(Collectives::wasAsync)
          .forEach(plain -> found.put(List.of(block.computation().name(), plain.name()), plain));
    }
    return found;
  }
}
