package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import dev.dovetail.result.Explanation;
import dev.dovetail.result.MemoryUse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardingAdviserTest {
  private static final String SPLIT = ", sharding={devices=[4,1]<=[4]}";
  private static final String WHOLE = ", sharding={replicated}";
  private static final String DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";
  private static final String GRADIENT = "lhs_contracting_dims={0}, rhs_contracting_dims={0}";

  /** One layer's step. ROWS are the rows that it works on, and GATHER what makes them of x. */
  private static HloModule step(String header, String ofBatch, String ofWeight, boolean gathers) {
    return Steps.module(
        header,
        "",
        """
        w = bf16[8192,8192] parameter(0), metadata={op_name="weights['w']"}WEIGHT
        x = bf16[8192,8192] parameter(1), metadata={op_name="x"}BATCH
        h = GATHER @jvp()/mul:3
        y = bf16[ROWS,8192] dot(h, w), DOT @jvp()/dot_general:4
        z = bf16[ROWS,8192] tanh(y) @jvp()/tanh:5
        g = bf16[8192,8192] dot(h, z), GRADIENT @transpose(jvp())/dot_general:4
        sum = bf16[8192,8192] SUM @transpose(jvp())/dot_general:4
        ROOT new = bf16[8192,8192] subtract(w, sum) @sub:9
        """
            .replace(
                "GATHER",
                gathers
                    ? "bf16[ROWS,8192] all-gather(x), $ALL, dimensions={0}"
                    : "bf16[ROWS,8192] bitcast(x)")
            .replace(
                "SUM",
                gathers || ofBatch.equals(WHOLE)
                    ? "bitcast(g)"
                    : "all-reduce(g), $ALL, to_apply=add")
            .replace("ROWS", gathers ? "32768" : "8192")
            .replace("WEIGHT", ofWeight)
            .replace("BATCH", ofBatch)
            .replace("GRADIENT", GRADIENT)
            .replace("DOT", DOT));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aGatheredBatchIsPricedAsTheSplitStepIs(boolean statesShardings) {
    String batch = statesShardings ? SPLIT : "";
    String weight = statesShardings ? WHOLE : "";
    HloModule gathered = step("", batch, weight, true);
    HloModule split = step("", batch, weight, false);
    Advice advice = Steps.only(gathered, Advice.Kind.SHARDING);
    assertThat(advice.source()).isEqualTo("model.py:4");
    assertThat(advice.finding()).contains("bf16[32768,8192]");
    assertThat(advice.savedMicros())
        .isCloseTo(Steps.savedMicros(gathered, split), withinPercentage(15));
    assertThat(advice.savedBytes()).isPositive();
    assertThat(Steps.advice(split, Advice.Kind.SHARDING)).isEmpty();
  }

  @Test
  void aBatchThatEveryDeviceGetsWholeIsNamed() {
    Advice advice = Steps.only(step("", WHOLE, WHOLE, false), Advice.Kind.SHARDING);
    assertThat(advice.action()).contains("give x the sharding");
    assertThat(advice.finding()).doesNotContain("Going by");
  }

  @Test
  void theHeaderNamesTheAxisAndStatesTheShardings() {
    String notes =
        ", frontend_attributes={dovetail_mesh=\"rows=4\",dovetail_argument_axes=\"0,1\"}";
    assertThat(Steps.only(step(notes, "", "", true), Advice.Kind.SHARDING).action())
        .contains("P(\"rows\")");
  }

  @Test
  void aGatherThatTheUserWroteIsMeant() {
    HloModule byHand =
        Dovetail.parse(
            Dovetail.print(step("", SPLIT, WHOLE, true))
                .replace("jvp()/mul", "jvp()/shard_map/all_gather"));
    assertThat(Steps.advice(byHand, Advice.Kind.SHARDING)).isEmpty();
  }

  @Test
  void theKeysOfASplitSequenceHaveToBeGathered() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            x = bf16[8192,1024] parameter(0), metadata={op_name="x"}%s
            k = bf16[32768,1024] all-gather(x), $ALL, dimensions={0} @mul:3
            t = bf16[32768,1024] tanh(k) @tanh:3
            ROOT s = bf16[8192,32768] dot(x, t), lhs_contracting_dims={1}, rhs_contracting_dims={1} @dot_general:4
            """
                .formatted(SPLIT));
    assertThat(Steps.advice(module, Advice.Kind.SHARDING)).isEmpty();
  }

  @Test
  void servingThatSendsNothingMayWellBeSplit() {
    String entry =
        """
        w = bf16[8192,8192] parameter(0), metadata={op_name="w"}%s
        x = bf16[8192,8192] parameter(1), metadata={op_name="x"}%s
        ROOT y = bf16[8192,8192] dot(x, w), %s @dot_general:4
        """;
    assertThat(
            Steps.advice(Steps.module("", "", entry.formatted("", "", DOT)), Advice.Kind.SHARDING))
        .isEmpty();
    assertThat(
            Steps.advice(
                Steps.module("", "", entry.formatted(WHOLE, WHOLE, DOT)), Advice.Kind.SHARDING))
        .hasSize(1);
  }

  @Test
  void servingWithGatheredWeightsHasItsBatchSplitWhateverTheArgumentsAreCalled() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            features = bf16[16384,4096] parameter(0), metadata={op_name="features"}
            second = bf16[1024,8192] parameter(1), metadata={op_name="tok_embedding"}
            w = bf16[4096,8192] all-gather(second), $ALL, dimensions={0} @mul:3
            ROOT y = bf16[16384,8192] dot(features, w), %s @dot_general:4
            """
                .formatted(DOT));
    Explanation result = Dovetail.explain(module, Options.defaults());
    assertThat(result.advice()).noneMatch(advice -> advice.kind() == Advice.Kind.SHARDING);
    assertThat(result.breakdown().memory().lines())
        .filteredOn(line -> line.kind() == MemoryUse.Kind.STATE)
        .extracting(MemoryUse.Part::source)
        .containsExactly("argument tok_embedding");
  }

  @Test
  void aGatheredResultIsMendedInOutShardings() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            x = bf16[8192,8192] parameter(0), metadata={op_name="x"}%s
            y = bf16[8192,8192] tanh(x) @tanh:3
            ROOT all = bf16[32768,8192] all-gather(y), $ALL, dimensions={0}
            """
                .formatted(SPLIT));
    assertThat(Steps.only(module, Advice.Kind.SHARDING).action()).contains("out_shardings");
  }

  @Test
  void productsOnNoiseAreRepeatedThoughThereIsNoBatch() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            key = u32[2] parameter(0), metadata={op_name="key"}%s
            z = bf16[8192,8192] custom-call(key), custom_call_target="cu_threefry2x32" @threefry:3
            ROOT y = bf16[8192,8192] dot(z, z), %s @dot_general:4
            """
                .formatted(WHOLE, DOT));
    assertThat(Steps.only(module, Advice.Kind.SHARDING).action()).startsWith("Nothing is split");
  }

  @Test
  void tensorParallelismIsNoMistakeButItsUnsplitHeadIs() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            up = bf16[4096,32768] parameter(0), metadata={op_name="w['up']"}, sharding={devices=[1,4]<=[4]}
            down = bf16[32768,4096] parameter(1), metadata={op_name="w['down']"}%1$s
            head = bf16[4096,65536] parameter(2), metadata={op_name="w['head']"}%2$s
            x = bf16[2047,4096] parameter(3), metadata={op_name="x"}%2$s
            h = bf16[2047,32768] dot(x, up), %3$s @dot_general:4
            part = bf16[2047,4096] dot(h, down), %3$s @dot_general:5
            y = bf16[2047,4096] all-reduce(part), $ALL, to_apply=add @dot_general:5
            ROOT logits = bf16[2047,65536] dot(y, head), %3$s @dot_general:6
            """
                .formatted(SPLIT, WHOLE, DOT));
    assertThat(Steps.only(module, Advice.Kind.SHARDING).source()).isEqualTo("model.py:6");
  }
}
