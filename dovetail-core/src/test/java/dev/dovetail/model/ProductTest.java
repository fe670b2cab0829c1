package dev.dovetail.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.cost.CostSource;
import dev.dovetail.result.Analysis;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProductTest {
  private static final String CONTRACTING = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";

  private static Analysis analyze(String entry) {
    return Dovetail.analyze(Fixtures.module("", "", entry), Options.defaults());
  }

  private static double micros(String entry) {
    return analyze(entry).prediction().stepMicros();
  }

  /** 8192 by 4096 times 4096 by 2048. */
  private static String dot(String type, String attributes) {
    return "a = T[8192,4096] parameter(0) b = T[4096,2048] parameter(1) d = bf16[8192,2048] dot(a, b), "
            .replace("T", type)
        + CONTRACTING
        + attributes;
  }

  @ParameterizedTest
  @CsvSource({
    "dot_bf16_bf16_f32, bf16, 1",
    "dot_bf16_bf16_f32_x3, bf16, 3",
    "dot_bf16_bf16_f32_x6, bf16, 6",
    "dot_tf32_tf32_f32, f32, 1",
    "dot_tf32_tf32_f32_x3, f32, 3"
  })
  void anAlgorithmSetsTheTypeAndTheNumberOfProducts(String algorithm, String type, int times) {
    double named = micros(dot("f32", ", algorithm=" + algorithm));
    assertThat(named).isCloseTo(times * micros(dot(type, "")), withinPercentage(10));
    assertThat(
            micros(
                """
                a = f32[8192,4096] parameter(0) b = f32[4096,2048] parameter(1)
                d = bf16[8192,2048] custom-call(a, b), custom_call_target="__cublas$gemm", backend_config={"gemm_backend_config":
                  {"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"]},"precision_config":{"algorithm":"ALG_%s"}}}
                """
                    .formatted(algorithm.toUpperCase(Locale.ROOT))))
        .isEqualTo(named);
  }

  @Test
  void fullPrecisionRunsNearTheDatasheetsScalarRate() {
    double highest = micros(dot("f32", ", operand_precision={highest,highest}"));
    assertThat(2.0 * 8192 * 4096 * 2048 / highest / 1e6).as("TFLOPS of 67").isBetween(48.0, 67.0);
    assertThat(micros(dot("f32", ", algorithm=dot_f32_f32_f32"))).isEqualTo(highest);
    assertThat(micros(dot("c64", ""))).isCloseTo(4 * highest, withinPercentage(1));
  }

  @ParameterizedTest
  @CsvSource({"f8e4m3fn, MODEL", "s8, MODEL", "f4e2m1fn, GUESS", "f64, GUESS", "c64, GUESS"})
  void aTypeWithoutARateOfItsOwnIsAGuess(String type, CostSource source) {
    assertThat(analyze(dot(type, "")).costs().getFirst().source()).isEqualTo(source);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          te_gemm_ffi | 2,4096,4096 | 2048,4096 | 2,4096,2048 | a, one, b, one, one | 0 | MODEL
          te_gemm_v2_ffi | 4096,8192 | 4096,2048 | 8192,2048 | a, one, b, one, one | 0 | MODEL
          te_gemm_v2_ffi | 8192,4096 | 4096,2048 | 8192,2048 | a, one, b, one, one | 1 | GUESS
          te_grouped_gemm_ffi | 33554432 | 67108864 | 8192,2048 | a, one, b, one, one, sizes | 0 | MODEL
          te_grouped_gemm_v2_ffi | 32768,1024 | 32768,2048 | 8,1024,2048 | a, one, b, one, one, sizes | 0 | MODEL
          __cublas$lt$groupedMatmul | 8192,4096 | 8,4096,2048 | 8192,2048 | a, b, sizes | 0 | MODEL
          __cudnn$blockScaledDot | 2,4096,4096 | 2,2048,4096 | 2,4096,2048 | a, b, one, one | 0 | MODEL
          """)
  void aLibrarysProductCostsWhatItsDotWould(
      String target,
      String left,
      String right,
      String result,
      String operands,
      int collective,
      CostSource source) {
    Analysis analysis =
        analyze(
            """
            a = f8e4m3fn[%s] parameter(0) b = f8e4m3fn[%s] parameter(1) one = f32[1] parameter(2) sizes = s32[8] parameter(3)
            c = (bf16[%s], u8[999999999], u8[64]) custom-call(%s), custom_call_target="%s",
              backend_config={config = {collective_op = %d : i64}}
            """
                .formatted(left, right, result, operands, target, collective));
    assertThat(analysis.prediction().stepMicros())
        .isCloseTo(micros(dot("f8e4m3fn", "")), withinPercentage(0.01));
    assertThat(analysis.costs().getFirst().source()).isEqualTo(source);
  }
}
