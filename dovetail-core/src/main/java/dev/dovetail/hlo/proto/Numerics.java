package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.io.TextCursor;
import java.util.List;

/** How exactly an operation computes: precision, algorithm, accuracy, sparsity and scaling. */
final class Numerics {
  private static final Syntax<List<Integer>> EACH_PRECISION =
      Syntax.choice("default", "high", "highest").list("{", ",", "}");

  static final Syntax<List<Integer>> PRECISIONS =
      new Syntax<>(
          all -> all.stream().allMatch(each -> each == 0) ? "" : EACH_PRECISION.print(all),
          EACH_PRECISION::parse);

  static final Syntax<Integer> ALGORITHM =
      Syntax.choice(
          "unset",
          "dot_any_f8_any_f8_f32",
          "dot_any_f8_any_f8_f32_fast_accum",
          "dot_f16_f16_f16",
          "dot_f16_f16_f32",
          "dot_bf16_bf16_bf16",
          "dot_bf16_bf16_f32",
          "dot_bf16_bf16_f32_x3",
          "dot_bf16_bf16_f32_x6",
          "dot_tf32_tf32_f32",
          "dot_tf32_tf32_f32_x3",
          "dot_f32_f32_f32",
          "dot_f64_f64_f64",
          "dot_bf16_bf16_f32_x9",
          "dot_bf16_bf16_fp8x3",
          "dot_bf16_bf16_fp8x4");

  static final Syntax<InstructionProto.Accuracy> ACCURACY = accuracy();
  static final Syntax<InstructionProto.Sparsity> SPARSITY =
      sides(
          InstructionProto.Sparsity.getDefaultInstance(),
          new Syntax<>(Numerics::printSparse, Numerics::parseSparse));
  static final Syntax<InstructionProto.BlockScaling> BLOCK_SCALING =
      sides(InstructionProto.BlockScaling.getDefaultInstance(), scaledSide());

  private Numerics() {}

  private static Syntax<InstructionProto.Accuracy> accuracy() {
    var accuracy = InstructionProto.Accuracy.getDefaultInstance();
    var tolerance = InstructionProto.Accuracy.Tolerance.getDefaultInstance();
    return Syntax.keyed(
        accuracy,
        ",",
        SlotField.of(accuracy, "mode", Syntax.choice("default", "highest")).orElse(0),
        SlotField.of(
            accuracy,
            "tolerance",
            Syntax.keyed(
                tolerance,
                ",",
                SlotField.of(tolerance, "atol").always(),
                SlotField.of(tolerance, "rtol").always(),
                SlotField.of(tolerance, "ulps").always())));
  }

  private static <M extends Message> Syntax<M> sides(M type, Syntax<?> side) {
    return Syntax.keyed(
        type, " ", SlotField.of(type, "lhs", side), SlotField.of(type, "rhs", side));
  }

  private static Syntax<InstructionProto.BlockScaling.Side> scaledSide() {
    var side = InstructionProto.BlockScaling.Side.getDefaultInstance();
    Syntax<List<Long>> sizes = Syntax.LONG.joined("x");
    return Syntax.keyed(
        side,
        " ",
        SlotField.of(side, "scale_idx").always(),
        SlotField.of(side, "zero_idx"),
        SlotField.of(side, "strides", sizes),
        SlotField.of(side, "steps", sizes),
        SlotField.of(side, "block_sizes", sizes));
  }

  private static String printSparse(InstructionProto.Sparsity.Side side) {
    return "{sparsity="
        + side.getNonzeros()
        + "x"
        + side.getBlockSize()
        + " dimension="
        + side.getDimension()
        + " stride="
        + side.getStride()
        + (side.getIdx() == 0 ? "}" : " idx=" + side.getIdx() + "}");
  }

  private static InstructionProto.Sparsity.Side parseSparse(TextCursor text) {
    var side = InstructionProto.Sparsity.Side.newBuilder();
    text.expect("{");
    while (!text.accept("}")) {
      if (text.accept("sparsity=")) {
        side.setNonzeros(text.integer());
        text.expect("x");
        side.setBlockSize(text.integer());
      } else if (text.accept("dimension=")) {
        side.setDimension(text.integer());
      } else if (text.accept("stride=")) {
        side.setStride(text.integer());
      } else {
        text.expect("idx=");
        side.setIdx(Syntax.INT.parse(text));
      }
    }
    return side.build();
  }
}
