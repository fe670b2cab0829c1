package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SplitStacksTest {
  private static final String FUSIONS =
      """
      put {
        stack = f32[2,2,4] parameter(0)
        i = s32[] parameter(1)
        flat = f32[8] parameter(2)
        row = f32[1,2,4] bitcast(flat)
        o = s32[] constant(0)
        ROOT u = f32[2,2,4] dynamic-update-slice(stack, row, i, o, o)
      }
      put_later {
        stack = f32[2,2,4] parameter(0)
        i = s32[] parameter(1)
        flat = f32[8] parameter(2)
        ROOT f = f32[2,2,4] fusion(stack, i, flat), kind=kLoop, calls=put
      }
      take {
        stack = f32[2,2,4] parameter(0)
        i = s32[] parameter(1)
        rows = f32[2,8] bitcast(stack)
        last = s32[] constant(1)
        j = s32[] subtract(last, i)
        o = s32[] constant(0)
        row = f32[1,8] dynamic-slice(rows, j, o), dynamic_slice_sizes={1,8}
        ROOT e = f32[1,8] exponential(row)
      }
      """;

  private static final String START =
      """
      x = f32[8] parameter(0)
      k = s32[] parameter(1)
      i0 = s32[] constant(0)
      i1 = s32[] constant(1)
      zero = f32[] constant(0)
      s0 = f32[2,2,4] broadcast(zero), dimensions={}
      a = f32[8] negate(x)
      start = ((f32[2,2,4], s32[], f32[8]), f32[2,2,4]) async-start(s0, i0, a), calls=put_later
      b = f32[8] multiply(x, x)
      s1 = f32[2,2,4] async-done(start)
      s2 = f32[2,2,4] fusion(s1, i1, b), kind=kLoop, calls=put
      """;

  private static final String READS =
      """
      gb = f32[1,8] fusion(s2, i0), kind=kLoop, calls=take
      ga = f32[1,8] fusion(s2, i1), kind=kLoop, calls=take
      ROOT r = f32[1,8] subtract(ga, gb)
      """;

  private static final String OVERWRITE =
      """
      piece = f32[2] slice(x), slice={[0:2]}
      other = f32[8] dynamic-update-slice(a, piece, i1)
      ga = f32[1,8] fusion(s2, i1), kind=kLoop, calls=take
      ROOT r = (f32[1,8], f32[8]) tuple(ga, other)
      """;

  @TempDir Path folder;

  private static HloModule stacked(String callees, String rest) {
    return Fixtures.module("", FUSIONS + callees, START + rest);
  }

  private Proposal split(HloModule given) {
    return Proposal.of(new SplitStacks(), given).assertSound(folder);
  }

  @Test
  void readersTakeTheArraysThemselvesAndGoOnSharingABody() {
    Proposal proposal = split(stacked("", READS));
    assertThat(proposal.kernels())
        .containsExactly(
            "negate", "multiply", "fused exponential", "fused exponential", "subtract");
    assertThat(
            proposal.result().entry().instructions().stream()
                .flatMap(each -> each.calledComputations().stream())
                .distinct())
        .hasSize(1);
    assertThat(proposal.candidate().summary()).contains("1 stack of 64 B");
  }

  @Test
  void theGateRefusesTheNeighbouringArray() {
    assertThat(split(stacked("", READS)).verdictWith("bitcast\\(%b\\)", "bitcast(%a)"))
        .startsWith("VALUES");
  }

  @Test
  void anArrayThatIsOverwrittenKeepsACopyWhichTheGateDemands() {
    Proposal proposal = split(stacked("", OVERWRITE));
    assertThat(proposal.kernels()).containsOnlyOnce("copy");
    assertThat(proposal.verdictWith("copy\\(%a\\)", "bitcast(%a)")).startsWith("BUFFERS");
  }

  @Test
  void aSliceThatIsOverwrittenKeepsACopy() {
    Proposal proposal =
        split(
            stacked(
                "",
                """
                row = f32[1,2,4] slice(s2), slice={[1:2], [0:2], [0:4]}
                cell = f32[1,1,1] broadcast(zero), dimensions={}
                marked = f32[1,2,4] dynamic-update-slice(row, cell, i0, i1, i1)
                gb = f32[1,8] fusion(s2, i0), kind=kLoop, calls=take
                ROOT r = (f32[1,2,4], f32[1,8]) tuple(marked, gb)
                """));
    assertThat(proposal.kernels()).containsOnlyOnce("copy").doesNotContain("slice");
  }

  @Test
  void aRewrittenTileIsReadAsItWasAtTheTime() {
    Proposal proposal =
        split(
            stacked(
                "",
                """
                early = f32[1,8] fusion(s2, i1), kind=kLoop, calls=take
                s3 = f32[2,2,4] fusion(s2, i0, x), kind=kLoop, calls=put
                late = f32[1,8] fusion(s3, i1), kind=kLoop, calls=take
                ROOT r = f32[1,8] subtract(early, late)
                """));
    assertThat(proposal.kernels()).doesNotContain("fused dynamic-update-slice");
  }

  @Test
  void aSlicedProductBecomesAPlainCall() {
    Proposal proposal =
        split(
            stacked(
                """
                sliced {
                  stack = f32[2,2,4] parameter(0)
                  i = s32[] parameter(1)
                  m = f32[2,4] parameter(2)
                  o = s32[] constant(0)
                  row = f32[1,2,4] dynamic-slice(stack, i, o, o), dynamic_slice_sizes={1,2,4}, backend_config={"dynamic_slice_config":{"byte_offset":"32","byte_stride":"0"}}
                  n = f32[2,4] bitcast(row)
                  ROOT call = (f32[2,2], s8[8]) custom-call(m, n), custom_call_target="__cublas$lt$matmul", backend_config={"gemm_backend_config":{"alpha_real":1,"beta":0,"dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"]},"epilogue":"DEFAULT"}}
                }
                """,
                """
                m = f32[2,4] bitcast(x)
                product = (f32[2,2], s8[8]) fusion(s2, i1, m), kind=kCustom, calls=sliced, backend_config={"fusion_backend_config":{"kind":"__custom_fusion","custom_fusion_config":{"name":"dynamic_slice_fusion"}}}
                ROOT r = f32[2,2] get-tuple-element(product), index=0
                """));
    assertThat(proposal.kernels()).containsExactly("multiply", "custom-call");
  }

  private static HloModule twoStacks(String root) {
    return Fixtures.module(
        "",
        """
        both {
          s = f32[4,2] parameter(0)
          t = f32[4,2] parameter(1)
          i = s32[] parameter(2)
          v = f32[4,1] parameter(3)
          o = s32[] constant(0)
          e = f32[4,1] exponential(v)
          u = f32[4,2] dynamic-update-slice(s, v, o, i)
          w = f32[4,2] dynamic-update-slice(t, e, o, i)
          ROOT r = (f32[4,2], f32[4,2]) tuple(u, w)
        }
        """,
        """
        x = f32[4,1] parameter(0)
        i1 = s32[] constant(1)
        zero = f32[] constant(0)
        s0 = f32[4,2] broadcast(zero), dimensions={}
        t0 = f32[4,2] copy(s0)
        put = (f32[4,2], f32[4,2]) fusion(s0, t0, i1, x), kind=kLoop, calls=both
        s1 = f32[4,2] get-tuple-element(put), index=0
        t1 = f32[4,2] get-tuple-element(put), index=1
        p = f32[4,1] slice(s1), slice={[0:4], [1:2]}
        q = f32[4,1] slice(t1), slice={[0:4], [1:2]}
        d = f32[4,1] subtract(p, q)
        """
            + root);
  }

  @Test
  void twoStacksOfOneKernelGoTogetherOrNotAtAll() {
    assertThat(split(twoStacks("ROOT r = f32[4,1] negate(d)")).kernels())
        .containsExactly("fused exponential", "subtract", "negate");
    Proposal.assertLeaves(
        new SplitStacks(), twoStacks("ROOT r = (f32[4,1], f32[4,2]) tuple(d, t1)"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ROOT r = f32[2,2,4] negate(s2)",
        "ROOT r = (f32[2,2,4]) tuple(s2)",
        "ROOT r = f32[1,8] fusion(s2, k), kind=kLoop, calls=take",
        "ROOT r = f32[2,1,4] slice(s2), slice={[0:2], [0:1], [0:4]}",
        "ROOT r = f32[1,2,2] slice(s2), slice={[0:1], [0:2], [0:2]}"
      })
  void anyOtherUseKeepsTheStack(String root) {
    Proposal.assertLeaves(new SplitStacks(), stacked("", root));
  }

  @Test
  void aReadOfATileThatWasNeverWrittenKeepsTheStack() {
    Proposal.assertLeaves(
        new SplitStacks(),
        Proposal.edited(stacked("", READS), "fusion\\(%s1, %i1", "fusion(%s1, %i0"));
  }

  @Test
  void aKernelThatRereadsWhatItUpdatesStaysAsItIs() {
    Proposal.assertLeaves(
        new SplitStacks(),
        stacked(
            """
            accumulate {
              total = f32[2,2,4] parameter(0)
              stack = f32[2,2,4] parameter(1)
              i = s32[] parameter(2)
              o = s32[] constant(0)
              old = f32[1,2,4] dynamic-slice(total, i, o, o), dynamic_slice_sizes={1,2,4}
              row = f32[1,2,4] dynamic-slice(stack, i, o, o), dynamic_slice_sizes={1,2,4}
              sum = f32[1,2,4] add(old, row)
              ROOT u = f32[2,2,4] dynamic-update-slice(total, sum, i, o, o)
            }
            """,
            """
            total = f32[2,2,4] iota(), iota_dimension=2
            ROOT r = f32[2,2,4] fusion(total, s2, i1), kind=kLoop, calls=accumulate
            """));
  }
}
