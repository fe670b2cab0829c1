package dev.dovetail.eval;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Computes the instructions of a verified module that do not communicate. Each is prepared once, on
 * first use. Thread-safe.
 *
 * <p>A malformed instruction is an {@link InvalidInputException} at its position. An evaluation
 * whose thread is interrupted ends in a {@link CancellationException}.
 */
public final class Evaluator {
  private record ReducerKey(String computation, ElementType type) {}

  private final Kernels kernels;
  private final Map<ReducerKey, Reducer> reducers = new ConcurrentHashMap<>();

  public Evaluator(HloModule module) {
    this.kernels = new Kernels(module);
  }

  /**
   * An instruction's result, in its layout. The operands may be in any layout, and are only read.
   *
   * <p>The storage is new, with these exceptions. Tuples, tuple elements, bitcasts, barriers,
   * dependencies and custom calls that only annotate pass their operand's storage through, unless
   * its layout must change. A constant's is shared and read-only. The workspace that a cuBLAS or
   * CUB call returns is shared, and its contents mean nothing.
   */
  public Value evaluate(
      Computation computation, int id, List<Value> operands, Surroundings surroundings) {
    Kernel kernel;
    try {
      kernel = kernels.of(computation, id);
    } catch (Unsupported unsupported) {
      throw refusal(computation.instruction(id), unsupported);
    }
    return kernel.apply(operands.toArray(new Value[0]), surroundings);
  }

  /** Why an instruction, or one in a computation that it calls, cannot be evaluated. */
  public Optional<String> unsupported(Computation computation, int id) {
    try {
      var _ = kernels.of(computation, id);
      return Optional.empty();
    } catch (Unsupported unsupported) {
      return Optional.of(String.valueOf(unsupported.getMessage()));
    }
  }

  /** Why values of a shape cannot be held. */
  public static Optional<String> unsupported(Shape shape) {
    return Kernels.unsupported(shape);
  }

  /** A computation of two scalars as a reduction of elements of a type. */
  public Reducer reducer(String computationName, ElementType type) {
    return reducers.computeIfAbsent(new ReducerKey(computationName, type), this::newReducer);
  }

  private Reducer newReducer(ReducerKey key) {
    Computation computation = kernels.module().computation(key.computation());
    try {
      Kernels.requireSupported(ArrayShape.of(key.type()));
      return new Combiner(kernels, computation, List.of(key.type())).asReducer();
    } catch (Unsupported unsupported) {
      throw refusal(computation.root(), unsupported);
    }
  }

  private static InvalidInputException refusal(Instruction instruction, Unsupported why) {
    return new InvalidInputException(
        instruction.position(), "cannot evaluate " + instruction + ": " + why.getMessage());
  }
}
