package dev.dovetail.rewrite;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Splits the plain collectives of an unscheduled module into {@link AsyncPair}s. A start keeps the
 * collective's name, so that a profile still applies. An all-reduce's start overwrites its operand,
 * which is copied if anything else needs it.
 *
 * <pre>
 * r = all-reduce(x)    =&gt;    c = copy(x)
 * y = add(r, x)              r = async-start(c)
 *                            d = async-done(r)
 *                            y = add(d, x)
 * </pre>
 *
 * The first candidate splits all, the second those that need no copy, and the third only the
 * members of scheduling groups, as the others do too.
 */
public final class MakeAsync implements Pass {
  private enum Scope {
    ALL,
    WITHOUT_COPIES,
    ONLY_REQUESTED
  }

  @Override
  public Stream<Candidate> propose(Plan plan) {
    return Stream.of(Scope.values()).map(scope -> new Candidate(split(plan, scope)));
  }

  private static HloModule split(Plan plan, Scope scope) {
    var editor = new ModuleEditor(plan.module());
    for (Block block : plan.blocks()) {
      Computation computation = block.computation();
      Adjacency users = Users.of(computation);
      for (int id = 0; id < computation.size(); id++) {
        Instruction collective = computation.instruction(id);
        if (Collectives.isPlain(collective)) {
          int[] shared = sharedOperands(computation, id, users);
          if (Frontend.SCHEDULING_GROUP.isIn(collective)
              || scope == Scope.ALL
              || (scope == Scope.WITHOUT_COPIES && shared.length == 0)) {
            split(editor, computation, id, shared);
          }
        }
      }
    }
    return editor.result();
  }

  private static void split(ModuleEditor editor, Computation computation, int id, int[] shared) {
    ComputationEditor body = editor.edit(computation.name());
    Instruction collective = body.get(computation.instruction(id).name());
    List<Shape> shapes = computation.operandShapes(id);
    var operands = new ArrayList<>(collective.operands());
    var copies = new ArrayList<Instruction>();
    for (int index : shared) {
      copies.add(
          Instruction.of(
              editor.freshName("copy"), shapes.get(index), Opcode.COPY, operands.get(index)));
      operands.set(index, copies.getLast().name());
    }
    var pair =
        AsyncPair.of(
            collective.withOperands(operands),
            shapes,
            collective.name(),
            editor.freshName(collective.opcodeText()),
            editor);
    Instruction start =
        collective.opcode() == Opcode.ALL_REDUCE
            ? Keys.OUTPUT_TO_OPERAND_ALIASING.set(
                pair.start(), AsyncOps.aliasingOfEachOperand(collective.shape()))
            : pair.start();
    body.insertBefore(collective.name(), copies);
    body.replace(collective.name(), List.of(start, pair.done()));
  }

  /** The operands that a start would overwrite although something else may need them. */
  private static int[] sharedOperands(Computation computation, int id, Adjacency users) {
    Instruction collective = computation.instruction(id);
    return IntStream.range(
            0, collective.opcode() == Opcode.ALL_REDUCE ? collective.operands().size() : 0)
        .filter(index -> {
          int operandId = computation.operandId(id, index);
          Instruction operand = computation.instruction(operandId);
          return Effects.isFree(operand)
              || operand.opcode().isControlFlow()
              || operand.opcode().isDone()
              || users.count(operandId) != 1
              || operandId == computation.rootId()
              || collective.operands().indexOf(operand.name()) < index;
        })
        .toArray();
  }
}
