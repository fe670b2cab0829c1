package dev.dovetail.hlo.verify;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.BitSet;

/** Checks that starts and dones pair up. Only sends and receives may cross a loop's boundary. */
final class AsyncPairs {
  private AsyncPairs() {}

  static void check(Computation computation) {
    var finished = new BitSet();
    for (int id = 0; id < computation.size(); id++) {
      Instruction done = computation.instruction(id);
      if (done.opcode().isDone() || done.opcode() == Opcode.ASYNC_UPDATE) {
        Verifier.require(
            done.operands().size() == 1,
            done,
            () -> "takes 1 operand, not " + done.operands().size());
      }
      if (!done.opcode().isDone()) {
        continue;
      }
      int startId = AsyncOps.startOf(computation, id);
      if (startId < 0) {
        Verifier.require(
            done.opcode() == Opcode.SEND_DONE || done.opcode() == Opcode.RECV_DONE,
            done,
            () -> "must take a start, but %" + done.operands().getFirst() + " is none");
        continue;
      }
      Instruction start = computation.instruction(startId);
      Verifier.require(
          stem(start).equals(stem(done)),
          done,
          () -> "cannot finish " + start + " (" + start.opcodeText() + ")");
      requireGeneralForm(start);
      Verifier.require(!finished.get(startId), done, () -> "finishes " + start + " a second time");
      boolean pointToPoint = start.opcode() == Opcode.SEND || start.opcode() == Opcode.RECV;
      Verifier.require(
          pointToPoint || AsyncOps.resultShape(start).hasSameDimensions(done.shape()),
          done,
          () ->
              "must have the shape that "
                  + start
                  + " produces, "
                  + AsyncOps.resultShape(start).withoutLayout());
      finished.set(startId);
    }
    for (int id = 0; id < computation.size(); id++) {
      Instruction start = computation.instruction(id);
      if (start.opcode().isStart()
          && start.opcode() != Opcode.SEND
          && start.opcode() != Opcode.RECV) {
        Verifier.require(finished.get(id), start, () -> "has no done");
      } else if (start.opcode().isStart()) {
        var _ = AsyncOps.resultShape(start);
      }
    }
  }

  /** A start that has its done stays in a short form only if it is malformed. */
  private static void requireGeneralForm(Instruction start) {
    if (start.opcodeText().endsWith("-start") && start.opcode() != Opcode.COPY_START) {
      Verifier.require(
          AsyncOps.isWrapped(start),
          start,
          () ->
              start.opcode() == Opcode.ALL_REDUCE_START || start.shape().leafCount() > 1
                  ? "must be taken by its done alone"
                  : "must be a tuple of its operands and its result, not " + start.shape());
    }
  }

  private static String stem(Instruction instruction) {
    return instruction.opcodeText().replace("-start", "").replace("-done", "");
  }
}
