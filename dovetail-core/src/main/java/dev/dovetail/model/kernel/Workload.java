package dev.dovetail.model.kernel;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.WindowAxis;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * What a kernel really touches and computes. Demand flows back from its results: a slice needs only
 * a part of its operand, and an update in place neither reads nor writes the rest of its buffer.
 */
final class Workload {
  /** A special function, or a division, as so many additions. */
  private static final double SPECIAL_FUNCTION_OPERATIONS = 8;

  /** The shares of the streaming bandwidth that these kernels reach, as measured in real steps. */
  private static final double REDUCTION_SHARE = 0.8;

  private static final double TRANSPOSE_SHARE = 0.7;

  /** Padding and concatenation branch on each element's index, which prevents wide loads. */
  private static final double BRANCHING_SHARE = 0.65;

  /**
   * A thread writes only a few elements and thread blocks start at a limited rate. So an element
   * takes as long as this many bytes, however narrow it is.
   */
  private static final double LEAST_BYTES_PER_ELEMENT = 3;

  private final HloModule module;
  private final List<Product> products = new ArrayList<>(0);
  private final List<Attention> attentions = new ArrayList<>(0);
  private int passes = 1;
  private double bytes;
  private double operations;
  private double streamingShare = 1;
  private double largestResultElements;
  private double retriedElements;
  private boolean branches;
  private boolean understood = true;

  /** The workload of an instruction with these operands. */
  Workload(HloModule module, Instruction instruction, List<Shape> operands) {
    this.module = module;
    double[] shares = demand(instruction, operands, 1, true);
    for (int i = 0; i < shares.length; i++) {
      bytes += shares[i] * (double) operands.get(i).byteSize();
    }
  }

  double bytes() {
    return bytes;
  }

  /** The bytes that would take as long at the memory's full rate, given its pattern of access. */
  double effectiveBytes() {
    return products.isEmpty() && attentions.isEmpty()
        ? Math.max(
            bytes / streamingShare / (branches ? BRANCHING_SHARE : 1),
            LEAST_BYTES_PER_ELEMENT * largestResultElements)
        : bytes;
  }

  /**
   * The scattered elements that have to try again whenever another one gets to their word first.
   */
  double retriedElements() {
    return retriedElements;
  }

  double operations() {
    return operations;
  }

  List<Product> products() {
    return products;
  }

  List<Attention> attentions() {
    return attentions;
  }

  /** The kernels that it takes, each of which does all of this work. */
  int passes() {
    return passes;
  }

  /** Whether the model knows the cost of every operation in it. */
  boolean isUnderstood() {
    return understood;
  }

  /** Counts a share of an instruction's result, and returns the share of each operand it needs. */
  private double[] demand(
      Instruction instruction, List<Shape> operands, double share, boolean stored) {
    Opcode opcode = instruction.opcode();
    if ((opcode == Opcode.FUSION || opcode == Opcode.CALL)
        && instruction.calledComputations().size() == 1) {
      return demand(module.callees(instruction).getFirst(), share, stored);
    }
    double[] shares = new double[operands.size()];
    Arrays.fill(shares, share);
    double elements = share * elements(instruction.shape());
    double written = (double) instruction.shape().byteSize();
    Shape updated = instruction.shape();
    switch (opcode) {
      case SLICE, DYNAMIC_SLICE, GATHER ->
          shares[0] = Math.min(1, elements / Math.max(1, elements(operands.getFirst())));
      case DYNAMIC_UPDATE_SLICE -> {
        updated = operands.get(1);
        written = (double) updated.byteSize();
        shares[0] = stored ? 0 : share;
      }
      case SCATTER -> {
        int results = operands.size() / 2;
        updated = operands.getLast();
        written = 2.0 * results * (double) updated.byteSize();
        Arrays.fill(shares, 0, results, 0);
        // Updates to one place queue on its atomics, for a time that only the indices decide.
        understood &= Keys.UNIQUE_INDICES.of(instruction);
        retriedElements += retries(instruction) ? elements(updated) : 0;
      }
      case BROADCAST ->
          shares[0] = Math.min(1, elements / Math.max(1, elements(operands.getFirst())));
      case REDUCE_WINDOW -> {
        double visits = elements * windowSize(instruction);
        int inputs = operands.size() / 2;
        Arrays.fill(
            shares,
            0,
            inputs,
            Math.min(1, visits / Math.max(1, inputs * elements(operands.getFirst()))));
        operations += visits;
        streamingShare = Math.min(streamingShare, REDUCTION_SHARE);
      }
      case REDUCE, SELECT_AND_SCATTER -> {
        operations += share * operands.stream().mapToDouble(Workload::elements).sum();
        streamingShare = Math.min(streamingShare, REDUCTION_SHARE);
      }
      case TRANSPOSE -> streamingShare = Math.min(streamingShare, TRANSPOSE_SHARE);
      case PAD, CONCATENATE -> branches = true;
      case CONVERT, COPY -> {}
      case DOT, SCALED_DOT, RAGGED_DOT, CONVOLUTION ->
          Products.read(instruction, operands)
              .ifPresentOrElse(this::add, () -> operations += elements);
      case DIVIDE,
          REMAINDER,
          POWER,
          EXPONENTIAL,
          EXPONENTIAL_MINUS_ONE,
          LOG,
          LOG_PLUS_ONE,
          LOGISTIC,
          TANH,
          ERF,
          SQRT,
          RSQRT,
          CBRT,
          SINE,
          COSINE,
          TAN,
          ATAN2 ->
          operations += SPECIAL_FUNCTION_OPERATIONS * elements;
      case CUSTOM_CALL -> {
        written -= workspaceBytes(instruction);
        updated =
            instruction.shape().leafCount() == 0
                ? updated
                : instruction.shape().leaves().getFirst();
        libraryCall(instruction, operands);
      }
      case SORT -> {
        passes = Math.max(passes, SortPasses.of(instruction));
        understood = false;
      }
      case TOPK,
          FFT,
          CHOLESKY,
          TRIANGULAR_SOLVE,
          SCAN,
          MAP,
          RNG,
          RNG_BIT_GENERATOR,
          INFEED,
          OUTFEED,
          WHILE,
          CONDITIONAL,
          UNKNOWN ->
          understood = false;
      default -> operations += opcode.isElementwise() ? elements : 0;
    }
    if (stored && !passesOn(opcode)) {
      bytes += written;
      largestResultElements = Math.max(largestResultElements, elements(updated));
    }
    return shares;
  }

  private double[] demand(Computation fused, double share, boolean stored) {
    double[] shares = new double[fused.size()];
    boolean[] isResult = new boolean[fused.size()];
    shares[fused.rootId()] = share;
    isResult[fused.rootId()] = stored;
    for (int id = fused.rootId(); id >= 0; id--) {
      Instruction instruction = fused.instruction(id);
      if (shares[id] == 0 || instruction.opcode() == Opcode.PARAMETER) {
        continue;
      }
      double[] needed = demand(instruction, fused.operandShapes(id), shares[id], isResult[id]);
      for (int i = 0; i < needed.length; i++) {
        int operand = fused.operandId(id, i);
        shares[operand] = Math.min(1, shares[operand] + needed[i]);
        isResult[operand] |= isResult[id] && passesOn(instruction.opcode());
      }
    }
    return IntStream.range(0, fused.parameterCount())
        .mapToDouble(number -> shares[fused.parameterId(number)])
        .toArray();
  }

  private void libraryCall(Instruction call, List<Shape> operands) {
    Optional<Attention> attention = AttentionCalls.read(call, operands);
    Optional<Product> product = Products.read(call, operands);
    attention.ifPresent(attentions::add);
    product.ifPresent(this::add);
    passes = Math.max(passes, SortPasses.of(call));
    understood &=
        attention.map(Attention::isUnderstood).orElse(product.isPresent())
            && !LibraryCall.mayCommunicate(call);
  }

  private void add(Product product) {
    products.add(product);
    understood &= product.hasRate();
  }

  /** A library's workspaces are the rows of bytes that follow its other results. */
  private static double workspaceBytes(Instruction call) {
    return call.shape().leaves().stream().skip(1).toList().reversed().stream()
        .takeWhile(array ->
            array.rank() == 1
                && array.type().bits() == Byte.SIZE
                && !array.type().isFloatingPoint())
        .mapToDouble(array -> (double) array.byteSize())
        .sum();
  }

  private static double windowSize(Instruction instruction) {
    return WindowAxis.of(instruction).stream()
        .mapToDouble(WindowAxis::size)
        .reduce(1, (a, b) -> a * b);
  }

  /** Combining values narrower than a word is slow under contention; overwriting them is not. */
  private boolean retries(Instruction scatter) {
    return !Keys.UNIQUE_INDICES.of(scatter)
        && scatter.shape().leaves().stream().anyMatch(array -> array.type().bits() < Integer.SIZE)
        && module.callees(scatter).stream()
            .anyMatch(combiner -> combiner.root().opcode() != Opcode.PARAMETER);
  }

  private static boolean passesOn(Opcode opcode) {
    return Forwarding.of(opcode).keepsBuffer();
  }

  private static double elements(Shape shape) {
    return shape instanceof ArrayShape array
        ? (double) array.elementCount()
        : shape.leaves().stream().mapToDouble(Workload::elements).sum();
  }
}
