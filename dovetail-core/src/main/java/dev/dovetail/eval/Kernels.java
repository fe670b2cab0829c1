package dev.dovetail.eval;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Key;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Chooses, prepares and keeps the kernel of each instruction of a module. Thread-safe. */
final class Kernels {
  private final HloModule module;
  private final CustomCalls customCalls = new CustomCalls();
  private final Map<Computation, AtomicReferenceArray<Kernel>> prepared = new ConcurrentHashMap<>();

  Kernels(HloModule module) {
    this.module = module;
  }

  HloModule module() {
    return module;
  }

  /** An instruction's kernel. Threads that race to prepare it all get the same one. */
  Kernel of(Computation computation, int id) {
    AtomicReferenceArray<Kernel> kernels = prepared.get(computation);
    if (kernels == null) {
      kernels =
          prepared.computeIfAbsent(computation, key -> new AtomicReferenceArray<>(key.size()));
    }
    if (kernels.get(id) == null) {
      kernels.compareAndSet(
          id,
          null,
          prepare(new Signature(computation.instruction(id), computation.operandShapes(id))));
    }
    return kernels.get(id);
  }

  /** The computation that an attribute names. */
  Computation callee(Signature signature, Key<String> attribute) {
    return module.computation(attribute.of(signature.instruction()));
  }

  static Optional<String> unsupported(Shape shape) {
    for (ArrayShape leaf : shape.leaves()) {
      if (!leaf.dynamicDimensions().isEmpty() || leaf.dimensions().contains(ArrayShape.UNBOUNDED)) {
        return Optional.of("the dynamic shape " + leaf.withoutLayout() + " is not supported");
      }
      if (leaf.type() != ElementType.TOKEN && !Codec.supports(leaf.type())) {
        return Optional.of("the element type " + leaf.type().text() + " is not supported");
      }
      if (leaf.byteSize() != ArrayValue.storageBytes(leaf)) {
        return Optional.of("the packed layout of " + leaf + " is not supported");
      }
    }
    return Optional.empty();
  }

  static void requireSupported(Shape shape) {
    Optional<String> reason = unsupported(shape);
    if (reason.isPresent()) {
      throw new Unsupported(reason.get());
    }
  }

  /**
   * Views and segments check their own sizes and bounds, so a kernel need not foresee each way in
   * which shapes and attributes can disagree: such a refusal becomes a fault of the instruction.
   */
  private Kernel prepare(Signature signature) {
    requireSupported(signature.instruction().shape());
    if (signature.instruction().opcode() != Opcode.GET_TUPLE_ELEMENT) {
      signature.operands().forEach(Kernels::requireSupported);
    }
    Kernel kernel;
    try {
      kernel = choose(signature);
    } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException e) {
      throw malformed(signature, e);
    }
    return (operands, surroundings) -> {
      try {
        return kernel.apply(operands, surroundings);
      } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException e) {
        throw malformed(signature, e);
      }
    };
  }

  private static InvalidInputException malformed(Signature signature, RuntimeException cause) {
    InvalidInputException fault =
        signature.fault(
            "has shapes and attributes that do not fit"
                + (cause instanceof IllegalArgumentException ? ": " + cause.getMessage() : ""));
    fault.initCause(cause);
    return fault;
  }

  private Kernel choose(Signature signature) {
    return switch (Forwarding.of(signature.instruction().opcode())) {
      case TUPLE -> Plumbing.tuple(signature);
      case ELEMENT -> Plumbing.element(signature);
      case IDENTITY -> Plumbing.firstOperand(signature);
      case SAME_VALUE -> Plumbing.copy(signature);
      case SAME_BUFFER -> Plumbing.onArrays(signature, Movement.bitcast(signature));
      case SAME_ELEMENTS -> Plumbing.onArrays(signature, Movement.reshape(signature));
      case NONE -> chooseComputing(signature);
    };
  }

  private Kernel chooseComputing(Signature signature) {
    return switch (signature.instruction().opcode()) {
      case PARAMETER ->
          (_, _) -> {
            throw new IllegalStateException("a parameter's value comes from the caller");
          };
      case CONSTANT -> Sources.constant(signature);
      case REPLICA_ID -> Sources.integer(signature, Surroundings::replica);
      case PARTITION_ID -> Sources.integer(signature, Surroundings::partition);
      case AFTER_ALL -> Sources.zeros(signature);

      case FUSION, CALL -> Calls.call(this, signature);
      case WHILE -> Calls.loop(this, signature);
      case CONDITIONAL -> Calls.conditional(this, signature);
      case DYNAMIC_SLICE -> DynamicSlices.slice(signature);
      case DYNAMIC_UPDATE_SLICE -> DynamicSlices.update(signature);
      case CUSTOM_CALL -> customCalls.kernel(signature);
      default -> Plumbing.onArrays(signature, chooseForArrays(signature));
    };
  }

  private Kernel.OfArrays chooseForArrays(Signature signature) {
    return switch (signature.instruction().opcode()) {
      case IOTA -> Sources.iota(signature);

      case BITCAST_CONVERT -> Movement.bitcastConvert(signature);

      case BROADCAST -> Movement.broadcast(signature);
      case TRANSPOSE -> Movement.transpose(signature);
      case REVERSE -> Movement.reverse(signature);
      case SLICE -> Movement.slice(signature);
      case CONCATENATE -> Movement.concatenate(signature);
      case PAD -> Padding.kernel(signature);
      case GATHER -> Indexing.gather(signature);
      case SCATTER -> Indexing.scatter(this, signature);
      case REDUCE -> Reductions.reduce(this, signature);
      case REDUCE_WINDOW -> Reductions.reduceWindow(this, signature);
      case SELECT_AND_SCATTER -> Reductions.selectAndScatter(this, signature);
      case SORT -> Sorting.sort(this, signature);
      case TOPK -> Sorting.topK(signature);
      case DOT -> Dot.kernel(signature);
      case CONVOLUTION -> Convolution.kernel(signature);
      case MAP -> Mapping.map(this, signature);
      default -> {
        if (!signature.instruction().opcode().isElementwise()) {
          throw new Unsupported(
              "the operation " + signature.instruction().opcodeText() + " is not supported");
        }
        yield Mapping.elementwise(signature);
      }
    };
  }
}
