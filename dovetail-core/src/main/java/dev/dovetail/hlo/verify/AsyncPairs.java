package dev.dovetail.hlo.verify;

import static dev.dovetail.hlo.view.Faults.require;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.shape.ShapeMatch;
import dev.dovetail.hlo.shape.Signatures;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Checks that starts and dones pair up. Only sends and receives may cross a loop's boundary. */
final class AsyncPairs {
  private static final String ONLY_TRANSFERS_CROSS =
      "; on GPUs only a send or a receive can be finished in another computation or across a loop";

  private AsyncPairs() {}

  static void check(HloModule module, Computation computation) {
    var finished = new BitSet();
    for (int id = 0; id < computation.size(); id++) {
      Instruction later = computation.instruction(id);
      boolean isDone = later.opcode().isDone();
      if (!isDone && later.opcode() != Opcode.ASYNC_UPDATE) {
        continue;
      }
      require(
          isDone ? later.operands().size() == 1 : !later.operands().isEmpty(),
          later,
          () -> "takes 1 operand, not " + later.operands().size());
      int startId = AsyncOps.startOf(computation, id);
      if (startId < 0) {
        require(
            later.opcode() == Opcode.SEND_DONE || later.opcode() == Opcode.RECV_DONE,
            later,
            () ->
                "must take a start, but %"
                    + later.operands().getFirst()
                    + " is none"
                    + ONLY_TRANSFERS_CROSS);
        requireCarriedShape(later, computation.operandShapes(id).getFirst());
      } else if (isDone) {
        Instruction start = computation.instruction(startId);
        require(!finished.get(startId), later, () -> "finishes " + start + " a second time");
        finished.set(startId);
        checkPair(module, computation, start, id);
      }
    }
    for (int id = 0; id < computation.size(); id++) {
      Opcode opcode = computation.instruction(id).opcode();
      if (opcode.isStart() && opcode != Opcode.SEND && opcode != Opcode.RECV) {
        require(
            finished.get(id),
            computation.instruction(id),
            () -> "has no done" + ONLY_TRANSFERS_CROSS);
      }
    }
  }

  private static void requireCarriedShape(Instruction done, Shape taken) {
    require(
        taken instanceof TupleShape(List<Shape> parts)
            && parts.size() >= 2
            && (done.opcode() == Opcode.SEND_DONE
                || (done.shape() instanceof TupleShape(List<Shape> results)
                    && !results.isEmpty()
                    && results.getFirst().hasSameDimensions(parts.getFirst()))),
        done,
        () -> "must take the tuple that its start gives, not " + taken.withoutLayout());
  }

  private static void checkPair(
      HloModule module, Computation computation, Instruction start, int doneId) {
    Instruction done = computation.instruction(doneId);
    require(
        stem(start).equals(stem(done)),
        done,
        () -> "cannot finish " + start + " (" + start.opcodeText() + ")");
    switch (start.opcode()) {
      case SEND -> {}
      case RECV ->
          requireResult(
              start,
              done,
              TupleShape.of(AsyncOps.resultShape(start), ArrayShape.of(ElementType.TOKEN)));
      case COPY_START -> requireResult(start, done, AsyncOps.resultShape(start));
      default -> checkWrapped(module, computation, start, doneId);
    }
  }

  /** Each stage holds the operands bound so far, and the result or the first part of it. */
  private static void checkWrapped(
      HloModule module, Computation computation, Instruction start, int doneId) {
    // A start that has its done stays in a short form only if it is malformed.
    require(
        AsyncOps.isWrapped(start),
        start,
        () ->
            start.opcode() == Opcode.ALL_REDUCE_START || start.shape().leafCount() > 1
                ? "must be taken by its done alone"
                : "must be a tuple of its operands and its result, not " + start.shape());
    require(
        start.calledComputations().size() == 1, start, () -> "must call exactly one computation");
    Computation work = AsyncOps.wrappedComputation(module, start);
    var bound = new ArrayList<Shape>();
    Instruction last = start;
    for (int id : AsyncOps.stages(computation, doneId)) {
      last = computation.instruction(id);
      List<Shape> operands = computation.operandShapes(id);
      bound.addAll(operands.subList(last.opcode().isStart() ? 0 : 1, operands.size()));
      Shape result = AsyncOps.resultShape(last);
      if (!isPrefix(result, work.root().shape())) {
        Signatures.requireResult(last, work, result);
      }
      Shape held = ((TupleShape) last.shape()).elements().getFirst();
      ShapeMatch.require(
          last,
          "the operands that it holds",
          new TupleShape(bound),
          held instanceof TupleShape ? held : TupleShape.of(held));
    }
    Signatures.requireArguments(last, work, bound);
    requireResult(start, computation.instruction(doneId), work.root().shape());
    var _ = AsyncOps.declaredAliases(start, bound, work.root().shape());
  }

  private static boolean isPrefix(Shape part, Shape whole) {
    return part instanceof TupleShape(List<Shape> first)
        && (first.isEmpty()
            || (whole instanceof TupleShape(List<Shape> all)
                && first.size() < all.size()
                && ShapeMatch.holds(part, new TupleShape(all.subList(0, first.size())))));
  }

  private static void requireResult(Instruction start, Instruction done, Shape result) {
    require(
        ShapeMatch.holds(result, done.shape()),
        done,
        () -> "must have the shape that " + start + " produces, " + result.withoutLayout());
  }

  private static String stem(Instruction instruction) {
    return instruction.opcodeText().replace("-start", "").replace("-done", "");
  }
}
