package dev.dovetail.gate;

import static dev.dovetail.Fixtures.module;
import static dev.dovetail.gate.Judging.changed;
import static dev.dovetail.gate.Judging.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.hlo.HloModule;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** Candidates with other instructions and other loops, and the likeliest bug in each. */
class RewriteProofsTest {
  private static final String STATE = "(s32[], f32[8], f32[6,2])";
  private static final String WIDE = "(s32[], f32[8], f32[6,2], f32[8])";

  /** The weight of one layer, whose slice notes this offset on iteration 0 and this stride. */
  private static String gather(String name, String index, int offsetBytes, int strideBytes) {
    return """
    %1$sRow = f32[1,2] dynamic-slice(stack, %2$s, zero), dynamic_slice_sizes={1,2}, backend_config={"dynamic_slice_config":{"loop_index":"0","byte_offset":"%3$d","byte_stride":"%4$d"}}
    %1$sShard = f32[2] bitcast(%1$sRow)
    %1$s = f32[8] all-gather(%1$sShard), $ALL, dimensions={0}
    """
        .formatted(name, index, offsetBytes, strideBytes);
  }

  private static String loop(String state, int bound, String body) {
    return """
    more { t = %1$s parameter(0) at = s32[] get-tuple-element(t), index=0 n = s32[] constant(%2$d)
      ROOT go = pred[] compare(at, n), direction=LT }
    body { s = %1$s parameter(0) i = s32[] get-tuple-element(s), index=0 x = f32[8] get-tuple-element(s), index=1
      stack = f32[6,2] get-tuple-element(s), index=2 zero = s32[] constant(0) one = s32[] constant(1)
      %3$s }
    """
        .formatted(state, bound, body);
  }

  private static String entry(String state, String before, String extra, int trips, String after) {
    return """
    x0 = f32[8] parameter(0) stack = f32[6,2] parameter(1) zero = s32[] constant(0)
    i0 = s32[] copy(zero) x1 = f32[8] copy(x0)
    %2$s
    init = %1$s tuple(i0, x1, stack%3$s)
    loop = %1$s while(init), condition=more, body=body, backend_config={"known_trip_count":{"n":"%4$d"}}
    last = f32[8] get-tuple-element(loop), index=1
    %5$s
    """
        .formatted(state, before, extra, trips, after);
  }

  private static final String LAYER =
      gather("w", "i", 0, 8)
          + "y = f32[8] multiply(x, w) next = s32[] add(i, one) ROOT r = "
          + STATE
          + " tuple(next, y, stack)";
  private static final HloModule GIVEN =
      module("", loop(STATE, 6, LAYER), entry(STATE, "", "", 6, ""));

  private static final String TWO_LAYERS =
      gather("w", "i", 0, 16)
          + "j = s32[] add(i, one)\n"
          + gather("v", "j", 8, 16)
          + "y = f32[8] multiply(x, w) z = f32[8] multiply(y, v) next = s32[] add(j, one) ROOT r = "
          + STATE
          + " tuple(next, z, stack)";

  private static String unrolled(String body, int trips) {
    return verdict(GIVEN, module("", loop(STATE, 6, body), entry(STATE, "", "", trips, "")));
  }

  @Test
  void aLoopMayBeUnrolledByTwo() {
    assertThat(unrolled(TWO_LAYERS, 3)).isEqualTo("accepted");
  }

  @Test
  void onlyCublasLtMayLeaveItsAddendAlone() {
    String aliasing = ", output_to_operand_aliasing={{}: (1, {})}";
    String inPlace =
        "a = f32[2,2] parameter(0) c = f32[2,2] copy(a) y = f32[2,2] custom-call(a, c),"
            + " custom_call_target=\"__cublas$lt$matmul\""
            + aliasing;
    String apart = changed(inPlace, aliasing, "", "(a, c)", "(a, a)");
    assertThat(verdict(module(inPlace), module(apart))).isEqualTo("accepted");
    assertThat(verdict(module(apart), module(inPlace))).startsWith("BUFFERS");
    assertThat(
            verdict(
                module(changed(inPlace, "lt$matmul", "gemm")),
                module(changed(apart, "lt$matmul", "gemm"))))
        .startsWith("VALUES");
  }

  @Test
  void aNewKernelMayOverwriteItsOperandOnlyElementByElement() {
    BinaryOperator<String> verdictOn =
        (inner, plain) -> {
          String donated = ", input_output_alias={ {}: (0, {}, may-alias) }";
          String fused = "f { p = f32[4] parameter(0) ROOT q = f32[4] " + inner + " }";
          return verdict(
              module(
                  donated, "", "x = f32[4] parameter(0) own = f32[4] copy(x) y = f32[4] " + plain),
              module(
                  donated,
                  fused,
                  "x = f32[4] parameter(0) y = f32[4] fusion(x), kind=kLoop, calls=f"));
        };
    assertThat(verdictOn.apply("negate(p)", "negate(own)")).isEqualTo("accepted");
    assertThat(verdictOn.apply("reverse(p), dimensions={0}", "reverse(own), dimensions={0}"))
        .startsWith("BUFFERS");
  }

  @Test
  void aStaleTripCountIsRefused() {
    assertThat(unrolled(TWO_LAYERS, 6)).startsWith("HANGS").contains("known_trip_count");
    String silent =
        "y = f32[8] negate(x) next = s32[] add(i, one) ROOT r = "
            + STATE
            + " tuple(next, y, stack)";
    IntFunction<HloModule> noting =
        trips -> module("", loop(STATE, 6, silent), entry(STATE, "", "", trips, ""));
    assertThat(verdict(noting.apply(6), noting.apply(5))).contains("known_trip_count of %loop");
  }

  @Test
  void aStaleOffsetIsRefusedButNoneIsFine() {
    assertThat(unrolled(changed(TWO_LAYERS, "\"16\"", "\"8\""), 3))
        .startsWith("VALUES")
        .contains("Row");
    assertThat(unrolled(TWO_LAYERS.replaceAll(", backend_config=.*", ""), 3)).isEqualTo("accepted");
  }

  @Test
  void anIndexThatIsOffByOneIsRefused() {
    assertThat(
            unrolled(
                changed(TWO_LAYERS.replaceAll(", backend_config=.*", ""), "stack, j", "stack, i"),
                3))
        .startsWith("VALUES");
  }

  @Test
  void aStaleCounterAnnotationIsRefused() {
    IntFunction<String> withStride =
        stride ->
            verdict(
                GIVEN,
                module(
                    "",
                    loop(STATE, 6, TWO_LAYERS),
                    changed(
                        entry(STATE, "", "", 3, ""),
                        "\"3\"}",
                        "\"3\"},\"known_induction_variable\":{\"tuple_index\":\"0\"},\"known_init_step\":{\"init\":\"0\",\"step\":\""
                            + stride
                            + "\"}")));
    assertThat(withStride.apply(2)).isEqualTo("accepted");
    assertThat(withStride.apply(1)).contains("does not count as its annotation says");
  }

  @Test
  void aLoopMayBeUnrolledFully() {
    var text =
        new StringBuilder(
            "y0 = f32[8] parameter(0) stack = f32[6,2] parameter(1) zero = s32[] constant(0)\n");
    for (int layer = 0; layer < 6; layer++) {
      text.append("i%1$d = s32[] constant(%1$d)\n".formatted(layer))
          .append(gather("w" + layer, "i" + layer, 8 * layer, 0))
          .append("y%d = f32[8] multiply(y%d, w%d)\n".formatted(layer + 1, layer, layer));
    }
    assertThat(verdict(GIVEN, module(text.toString()))).isEqualTo("accepted");
    assertThat(verdict(GIVEN, module(changed(text.toString(), "(y5, w5)", "(y5, w4)"))))
        .startsWith("VALUES");
  }

  /** Each iteration gathers the next one's weight, into the buffer that holds its own. */
  private static String rotated(boolean multipliesFirst) {
    String prefetch = "next = s32[] add(i, one)\n" + gather("v", "next", 8, 8);
    String product = "y = f32[8] multiply(x, w)\n";
    String body =
        "w = f32[8] get-tuple-element(s), index=3\n"
            + (multipliesFirst ? product + prefetch : prefetch + product)
            + "ROOT r = "
            + WIDE
            + " tuple(next, y, stack, v)";
    String after =
        "kept = f32[8] get-tuple-element(loop), index=3 ROOT out = f32[8] multiply(last, kept)";
    return verdict(
        GIVEN,
        module("", loop(WIDE, 5, body), entry(WIDE, gather("w0", "zero", 0, 0), ", w0", 5, after)));
  }

  @Test
  void aRotatedLoopMustNotOverwriteWhatItStillNeeds() {
    assertThat(rotated(true)).isEqualTo("accepted");
    assertThat(rotated(false)).startsWith("BUFFERS: %y would read");
  }

  @Test
  void twoValuesOfALoopsStateMustNotShareABuffer() {
    String body =
        "u = f32[8] get-tuple-element(s), index=3 a = f32[8] negate(x) b = f32[8] abs(u) next ="
            + " s32[] add(i, one) ROOT r = "
            + WIDE
            + " tuple(next, a, stack, b)";
    HloModule given =
        module("", loop(WIDE, 6, body), entry(WIDE, "x2 = f32[8] copy(x0)", ", x2", 6, ""));
    assertThat(verdict(given, module("", loop(WIDE, 6, body), entry(WIDE, "", ", x1", 6, ""))))
        .startsWith("BUFFERS");
  }

  @Test
  void aKernelMustNotWriteOverWhatItReadsElsewhere() {
    String body =
        "t = f32[8] reverse(x), dimensions={0} y = f32[8] copy(t) next = s32[] add(i, one) ROOT r ="
            + " "
            + STATE
            + " tuple(next, %s, stack)";
    HloModule given = module("", loop(STATE, 6, body.formatted("y")), entry(STATE, "", "", 6, ""));
    assertThat(
            verdict(
                given,
                module("", loop(STATE, 6, body.formatted("t")), entry(STATE, "", "", 6, ""))))
        .startsWith("BUFFERS: %t would write over an operand");
  }

  @Test
  void fusingAndCombiningChangeNoExpression() {
    String arguments = "x = f32[8] parameter(0) y = f32[8] parameter(1) ";
    HloModule given = module(arguments + "a = f32[8] negate(x) ROOT b = f32[8] add(a, y)");
    String fused =
        "f { p = f32[8] parameter(0) q = f32[8] parameter(1) a = f32[8] negate(p) ROOT b = f32[8]"
            + " add(a, q) }";
    assertThat(
            verdict(
                given,
                module("", fused, arguments + "ROOT c = f32[8] fusion(x, y), kind=kLoop, calls=f")))
        .isEqualTo("accepted");
    assertThat(
            verdict(
                given,
                module("", fused, arguments + "ROOT c = f32[8] fusion(y, x), kind=kLoop, calls=f")))
        .startsWith("VALUES");

    HloModule apart =
        module(
            arguments
                + "a = f32[8] all-reduce(x), $ALL, to_apply=add b = f32[8] all-reduce(y), $ALL,"
                + " to_apply=add ROOT t = (f32[8], f32[8]) tuple(a, b)");
    String combined = arguments + "ROOT t = (f32[8], f32[8]) all-reduce(%s), $ALL, to_apply=add";
    assertThat(verdict(apart, module(combined.formatted("x, y")))).isEqualTo("accepted");
    assertThat(verdict(apart, module(combined.formatted("y, x")))).startsWith("VALUES");
  }

  @Test
  void aLayoutIsPartOfAValue() {
    String text =
        "x = f32[2,4]{1,0} parameter(0) c = f32[2,4]{0,1} copy(x) b = f32[8]{0} bitcast(%s) ROOT r"
            + " = f32[8]{0} negate(b)";
    assertThat(verdict(module(text.formatted("c")), module(text.formatted("x"))))
        .startsWith("VALUES");
  }

  @Test
  void aRingMayBeCutOnlyIfEachDeviceTakesTheRightHalf() {
    HloModule given =
        module(
            "x = f32[8] parameter(0) ROOT r = f32[8] collective-permute(x), channel_id=1,"
                + " source_target_pairs={{0,1},{1,2},{2,0}}");
    String cut =
        """
        x = f32[8] parameter(0)
        back = f32[8] collective-permute(x), channel_id=1, source_target_pairs={{2,0}}
        on = f32[8] collective-permute(x), channel_id=2, source_target_pairs={{0,1},{1,2}}
        id = u32[] partition-id() k = u32[] constant(%d) is = pred[] compare(id, k), direction=EQ
        mask = pred[8] broadcast(is), dimensions={} ROOT r = f32[8] select(mask, back, on)
        """;
    assertThat(verdict(given, module(cut.formatted(0)))).isEqualTo("accepted");
    assertThat(verdict(given, module(cut.formatted(1)))).startsWith("VALUES");
  }
}
