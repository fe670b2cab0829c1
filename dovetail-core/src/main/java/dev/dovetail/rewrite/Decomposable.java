package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Units;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which permutes the user wants as sends and receives, and can have.
 *
 * @param executionThreads none means all
 */
public record Decomposable(
    long thresholdBytes, boolean pipelineParallel, Set<String> executionThreads) {
  /** The loop of each computation that is the body of exactly one. */
  static Map<String, Loop> loopsByBody(Plan plan) {
    var loops = new HashMap<String, Loop>();
    var shared = new HashSet<String>();
    for (Computation computation : plan.module().computations()) {
      for (int id = 0; id < computation.size(); id++) {
        if (computation.instruction(id).opcode() == Opcode.WHILE) {
          Loop loop = Loop.of(plan.module(), computation, id);
          if (loops.put(loop.body().name(), loop) != null) {
            shared.add(loop.body().name());
          }
        }
      }
    }
    loops.keySet().removeAll(shared);
    return loops;
  }

  /** Why not, apart from what splitting can mend. */
  Optional<String> obstacle(Permute permute, Computation body, @Nullable Loop loop) {
    Instruction plain = permute.plain();
    if (!executionThreads.isEmpty() && !executionThreads.contains(body.executionThread())) {
      return Optional.of("it runs on the execution thread '" + body.executionThread() + "'");
    }
    if (loop == null) {
      return Optional.of("it is not in the body of exactly one while loop");
    }
    if (Collectives.channelId(plain).orElse(1) <= 0) {
      return Optional.of("on channel 0 it counts partitions, but a send would count replicas");
    }
    if (permute.pairs().stream().allMatch(pair -> pair.source() == pair.target())) {
      return Optional.of("it moves nothing between devices");
    }
    if (pipelineParallel) {
      return IntStream.range(0, plain.operands().size())
              .anyMatch(operand -> permute.sendsState(loop, operand))
          ? Optional.empty()
          : Optional.of("in pipeline-parallel mode it must send an element of the loop's state");
    }
    return plain.shape().byteSize() >= thresholdBytes
        ? Optional.empty()
        : Optional.of("its " + Units.bytes(plain.shape().byteSize()) + " are under the threshold");
  }

  /** What splitting can mend, mostly. */
  static Optional<String> shapeObstacle(Permute permute) {
    if (permute.plain().operands().size() != 1
        || !(permute.plain().shape() instanceof ArrayShape)) {
      return Optional.of(
          Keys.SLICE_SIZES.isIn(permute.plain())
              ? "it updates its result in place"
              : "it does not have exactly one array operand (--split-cycles separates several)");
    }
    return permute.backEdges().isEmpty()
        ? Optional.empty()
        : Optional.of("its pairs hold a cycle (--split-cycles cuts it)");
  }
}
