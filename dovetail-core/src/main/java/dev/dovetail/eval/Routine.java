package dev.dovetail.eval;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A computation that runs one instruction after another, dropping each value after its last use.
 */
final class Routine {
  /** Takes the place of a value after its last use, so that its storage can be collected. */
  private static final Value RELEASED = new TupleValue(List.of());

  private final Computation computation;
  private final Kernel[] kernels;
  private final int[][] operandIds;
  private final int[] lastUser;
  private final boolean[] isParameter;

  Routine(Kernels source, Computation computation) {
    this.computation = computation;
    kernels = new Kernel[computation.size()];
    operandIds = new int[kernels.length][];
    lastUser = new int[kernels.length];
    isParameter = new boolean[kernels.length];
    for (int id = 0; id < kernels.length; id++) {
      try {
        kernels[id] = source.of(computation, id);
      } catch (Unsupported inner) {
        throw new Unsupported(
            inner.getMessage()
                + " (at "
                + computation.instruction(id)
                + " in "
                + computation
                + ")");
      }
      operandIds[id] = computation.operandIds(id);
      isParameter[id] = computation.instruction(id).opcode() == Opcode.PARAMETER;
      for (int operand : operandIds[id]) {
        lastUser[operand] = id;
      }
    }
    lastUser[computation.rootId()] = kernels.length;
  }

  List<Shape> parameterShapes() {
    return IntStream.range(0, computation.parameterCount())
        .mapToObj(number -> computation.instruction(computation.parameterId(number)).shape())
        .toList();
  }

  Shape resultShape() {
    return computation.root().shape();
  }

  /** The root's value, which may share storage with the arguments or with a constant. */
  Value run(Value[] arguments, Surroundings surroundings) {
    Cancellation.check();
    var values = new Value[kernels.length];
    for (int number = 0; number < arguments.length; number++) {
      values[computation.parameterId(number)] = arguments[number];
    }
    for (int id = 0; id < kernels.length; id++) {
      if (!isParameter[id]) {
        int[] from = operandIds[id];
        var operands = new Value[from.length];
        for (int i = 0; i < from.length; i++) {
          operands[i] = values[from[i]];
        }
        for (int operand : from) {
          if (lastUser[operand] == id) {
            values[operand] = RELEASED;
          }
        }
        values[id] = kernels[id].apply(operands, surroundings);
      }
    }
    return values[computation.rootId()];
  }
}
