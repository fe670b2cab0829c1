package dev.dovetail.rewrite;

import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A collective-permute, plain or async.
 *
 * @param plain the plain operation on the start's operands, under the start's name
 * @param doneId where its result appears: the done, or the permute itself
 */
record Permute(Instruction plain, int startId, int doneId, List<SourceTargetPair> pairs) {
  static List<Permute> in(HloModule module, Computation computation) {
    int[] partners = AsyncOps.partners(computation);
    var found = new ArrayList<Permute>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction start = computation.instruction(id);
      Instruction work = AsyncOps.work(module, start);
      if (work.opcode() == Opcode.COLLECTIVE_PERMUTE) {
        Instruction plain =
            work.withName(start.name())
                .withOperands(start.operands())
                .withControlPredecessors(start.controlPredecessors());
        found.add(new Permute(plain, id, Math.max(id, partners[id]), SourceTargetPair.of(work)));
      }
    }
    return found;
  }

  /** One edge of each ring: the longest, which in a ring of neighbours is the one that wraps. */
  List<SourceTargetPair> backEdges() {
    Map<Integer, SourceTargetPair> unvisited =
        pairs.stream().collect(Collectors.toMap(SourceTargetPair::source, pair -> pair));
    var back = new ArrayList<SourceTargetPair>();
    for (SourceTargetPair first : pairs) {
      var path = new ArrayList<SourceTargetPair>();
      for (SourceTargetPair pair = unvisited.remove(first.source());
          pair != null;
          pair = unvisited.remove(pair.target())) {
        path.add(pair);
      }
      if (!path.isEmpty() && path.getLast().target() == first.source()) {
        back.add(
            Collections.max(
                path,
                Comparator.comparingInt(
                        (SourceTargetPair pair) -> Math.abs(pair.source() - pair.target()))
                    .thenComparingInt(SourceTargetPair::source)));
      }
    }
    return back;
  }

  /** Whether it sends an element of its loop's state, perhaps copied or bitcast. */
  boolean sendsLoopState(Computation body, int operand) {
    int id = body.operandId(startId, operand);
    while (body.instruction(id).opcode() == Opcode.COPY
        || body.instruction(id).opcode() == Opcode.BITCAST
        || isWrappedCopy(body.instruction(id))) {
      id = body.operandId(id, 0);
    }
    return body.instruction(id).opcode() == Opcode.GET_TUPLE_ELEMENT
        && body.operandId(id, 0) == body.parameterId(0);
  }

  private static boolean isWrappedCopy(Instruction instruction) {
    return instruction.opcode() == Opcode.FUSION
        && instruction.name().startsWith("wrapped_copy")
        && instruction.operands().size() == 1;
  }
}
