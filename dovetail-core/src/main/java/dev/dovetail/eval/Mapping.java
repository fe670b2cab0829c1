package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** Applies a {@link LaneProgram} to whole arrays. An operand of one element stands for all. */
final class Mapping implements Kernel.OfArrays {
  private final LaneProgram program;
  private final Shape shape;
  private final ArrayShape[] results;
  private final long total;
  private final Codec[] operandCodecs;
  private final Codec[] resultCodecs;
  private final boolean[] repeats;

  /** The result's arrays must {@linkplain #lieAlike lie alike}. */
  Mapping(Signature signature, LaneProgram program) {
    this.program = program;
    shape = signature.instruction().shape();
    results = shape.leaves().toArray(ArrayShape[]::new);
    total = results[0].elementCount();
    resultCodecs = Plumbing.types(shape).stream().map(Codec::of).toArray(Codec[]::new);
    operandCodecs = new Codec[signature.operands().size()];
    repeats = new boolean[operandCodecs.length];
    for (int i = 0; i < repeats.length; i++) {
      operandCodecs[i] = Codec.of(signature.operand(i).type());
      repeats[i] = signature.operand(i).elementCount() == 1;
      if (!repeats[i]) {
        signature.requireSizes(signature.operand(i), View.of(results[0]));
      }
    }
  }

  static Mapping elementwise(Signature signature) {
    var program = new LaneProgram.Builder();
    int[] inputs = new int[signature.operands().size()];
    Arrays.setAll(inputs, _ -> program.input());
    return new Mapping(
        signature, program.build(program.apply(LaneCompiler.operation(signature), inputs)));
  }

  static Mapping map(Kernels kernels, Signature signature) {
    List<ElementType> from = Plumbing.types(new TupleShape(signature.operands()));
    return new Mapping(
        signature,
        LaneCompiler.scalar(
            kernels,
            kernels.callee(signature, Keys.TO_APPLY),
            from,
            List.of(signature.result().type())));
  }

  /** Whether there are arrays, all of the same dimensions and physical order. */
  static boolean lieAlike(List<ArrayShape> arrays) {
    return !arrays.isEmpty()
        && arrays.stream()
            .allMatch(array ->
                array.hasSameDimensions(arrays.getFirst())
                    && View.of(array).liesLike(View.of(arrays.getFirst())));
  }

  @Override
  public Value apply(ArrayValue[] operands) {
    int lanes = Math.clamp(total, 1, Codec.BATCH);
    LaneProgram.Frame frame = program.open(lanes);
    var sources = new MemorySegment[operands.length];
    for (int i = 0; i < operands.length; i++) {
      if (repeats[i]) {
        Arrays.fill(frame.input(i), operandCodecs[i].get(operands[i].data(), 0));
      } else {
        sources[i] = operands[i].withLayoutOf(results[0]).data();
      }
    }
    var arrays = new ArrayValue[results.length];
    for (int i = 0; i < arrays.length; i++) {
      arrays[i] = ArrayValue.allocate(results[i]);
    }
    for (long at = 0; at < total; at += lanes) {
      Cancellation.check();
      int count = (int) Math.min(lanes, total - at);
      for (int i = 0; i < sources.length; i++) {
        if (!repeats[i]) {
          operandCodecs[i].load(sources[i], at, frame.input(i), count);
        }
      }
      frame.run(count);
      for (int i = 0; i < arrays.length; i++) {
        resultCodecs[i].store(frame.output(i), arrays[i].data(), at, count);
      }
    }
    return shape instanceof ArrayShape ? arrays[0] : Value.of(shape, List.of(arrays));
  }
}
