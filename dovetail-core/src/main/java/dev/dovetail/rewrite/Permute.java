package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.edit.ComputationEditor;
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
 * @param resultName the name there, which the last instruction of a replacement takes over
 */
record Permute(
    Instruction plain, int startId, int doneId, String resultName, List<SourceTargetPair> pairs) {
  static List<Permute> in(HloModule module, Computation computation) {
    int[] partners = AsyncOps.partners(computation);
    var found = new ArrayList<Permute>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction start = computation.instruction(id);
      Instruction work = AsyncOps.work(module, start);
      if (work.opcode() == Opcode.COLLECTIVE_PERMUTE
          && work.operands().size() == start.operands().size()) {
        Instruction plain =
            work.withName(start.name())
                .withOperands(start.operands())
                .withControlPredecessors(start.controlPredecessors());
        int doneId = Math.max(id, partners[id]);
        found.add(
            new Permute(
                plain,
                id,
                doneId,
                computation.instruction(doneId).name(),
                SourceTargetPair.of(work)));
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

  /** Whether an operand is an array of its loop's state, perhaps copied or bitcast. */
  boolean sendsState(Loop loop, int operand) {
    return loop.stateIn(loop.body().operandId(startId, operand)) >= 0;
  }

  /** The plain operation on what its operands are called by now. */
  Instruction current(ComputationEditor body) {
    Instruction start = body.get(plain.name());
    return plain
        .withOperands(start.operands())
        .withControlPredecessors(start.controlPredecessors());
  }

  /** Replaces it. The first list goes where it starts, and the second where it ends. */
  void replace(ComputationEditor body, List<Instruction> atStart, List<Instruction> atDone) {
    var ending = new ArrayList<>(atDone);
    if (startId == doneId) {
      ending.addAll(0, atStart);
    } else {
      body.replace(plain.name(), atStart);
      ending.add(
          ending.removeLast().withControlPredecessors(body.get(resultName).controlPredecessors()));
    }
    body.replace(resultName, ending);
  }
}
