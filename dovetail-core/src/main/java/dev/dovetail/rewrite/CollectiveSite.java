package dev.dovetail.rewrite;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.List;

/**
 * One collective of a computation, whether plain or a start with its done.
 *
 * @param issueId the plain collective or the start, whose operands are the collective's
 * @param resultId the plain collective or the done
 */
record CollectiveSite(
    Computation computation, int issueId, int resultId, Communication communication) {
  /** Those of a block that have groups, and that nobody has given a place or a stream. */
  static List<CollectiveSite> in(HloModule module, Block block) {
    var sites = new ArrayList<CollectiveSite>();
    Computation computation = block.computation();
    for (int id = 0; id < block.size(); id++) {
      Thunk thunk = block.thunk(id);
      if (thunk.communications().size() != 1
          || thunk.communications().getFirst().isPairwise()
          || isPlaced(thunk.instruction())) {
        continue;
      }
      Communication one = thunk.communications().getFirst();
      if (thunk instanceof Thunk.Collective && Collectives.isPlain(thunk.instruction())) {
        sites.add(new CollectiveSite(computation, id, id, one));
      } else if (thunk instanceof Thunk.Start start
          && isSimplePair(module, computation, id, start)) {
        sites.add(new CollectiveSite(computation, id, start.doneId(), one));
      }
    }
    return sites;
  }

  private static boolean isPlaced(Instruction issuer) {
    return Frontend.SCHEDULING_GROUP.isIn(issuer)
        || Frontend.COLLECTIVES_GROUP.isIn(issuer)
        || Frontend.STREAM_ANNOTATION.isIn(issuer)
        || Frontend.COLLECTIVE_STREAM.isIn(issuer);
  }

  private static boolean isSimplePair(
      HloModule module, Computation computation, int id, Thunk.Start start) {
    return start.mayTurnSync()
        && start.doneId() >= 0
        && computation.operandId(start.doneId(), 0) == id
        && AsyncOps.isOneOperation(
            AsyncOps.wrappedComputation(module, start.instruction()), start.instruction());
  }

  /** The plain operation, with the groups and the shape of the result. */
  Instruction operation() {
    return communication.operation();
  }

  Opcode opcode() {
    return operation().opcode();
  }

  Instruction issuer() {
    return computation.instruction(issueId);
  }

  Instruction result() {
    return computation.instruction(resultId);
  }

  boolean isAsync() {
    return issueId != resultId;
  }

  List<Shape> operandShapes() {
    return computation.operandShapes(issueId);
  }

  /** Whether it gives one array for each operand, as a collective on that one alone would. */
  boolean isArrayByArray() {
    return (opcode() == Opcode.ALL_GATHER
            || opcode() == Opcode.ALL_REDUCE
            || opcode() == Opcode.REDUCE_SCATTER)
        && operandShapes().stream().allMatch(ArrayShape.class::isInstance)
        && operation().shape().leafCount() == operandShapes().size()
        && (operandShapes().size() > 1 || operation().shape() instanceof ArrayShape);
  }

  /** The same collective with another plain operation, as a model for {@link #on}. */
  CollectiveSite doing(Instruction other) {
    return new CollectiveSite(
        computation,
        issueId,
        resultId,
        new Communication(other, communication.bytes(), communication.peers(), false));
  }

  /** Whether it writes its results over its operands. */
  boolean isInPlace() {
    return Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(issuer());
  }

  /**
   * A collective like this one on other arrays, with no control edges: the plain one, or a start
   * and its done. The last gives the result, which is a tuple if there are several operands.
   */
  List<Instruction> on(
      List<String> operands, List<Shape> shapes, List<ArrayShape> results, ModuleEditor editor) {
    Shape shape = results.size() == 1 ? results.getFirst() : new TupleShape(List.copyOf(results));
    Instruction plain =
        operation()
            .withOperation(operation().opcodeText(), shape)
            .withOperands(operands)
            .withControlPredecessors(List.of());
    String name = editor.freshName(operation().opcodeText() + ".new");
    if (!isAsync()) {
      return List.of(plain.withName(name));
    }
    var pair =
        AsyncPair.of(
            plain, shapes, editor.freshName(operation().opcodeText() + "-start.new"), name, editor);
    Instruction start = pair.start();
    for (Key<String> key : List.of(Keys.BACKEND_CONFIG, Keys.FRONTEND_ATTRIBUTES, Keys.METADATA)) {
      start = key.isIn(issuer()) ? key.set(start, key.of(issuer())) : start;
    }
    return List.of(
        isInPlace()
            ? Keys.OUTPUT_TO_OPERAND_ALIASING.set(start, AsyncOps.aliasingOfEachOperand(shape))
            : start,
        pair.done());
  }
}
