package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SliceAfterScattersTest {
  private static final HloModule COMBINED =
      Fixtures.module(
          "",
          """
          right { p = f32[8,4] parameter(0)  ROOT s = f32[8,2] slice(p), slice={[0:8], [2:4]} }
          """,
          """
          w = f32[8,4] parameter(0)
          y = f32[4,3] parameter(1)
          x = f32[8,4] negate(w)
          a = f32[8,2] slice(x), slice={[0:8], [0:2]}
          b = f32[8,2] fusion(x), kind=kLoop, calls=right
          start = ((f32[8,2], f32[4,3], f32[8,2]), (f32[2,2], f32[1,3], f32[2,2])) reduce-scatter-start(b, y, a), dimensions={0}, to_apply=add, $ALL
          done = (f32[2,2], f32[1,3], f32[2,2]) reduce-scatter-done(start)
          q = f32[2,2] get-tuple-element(done), index=0
          z = f32[1,3] get-tuple-element(done), index=1
          p = f32[2,2] get-tuple-element(done), index=2
          ROOT r = (f32[2,2], f32[2,2], f32[1,3]) tuple(p, q, z)
          """);

  @TempDir Path folder;

  @Test
  void theSlicesFollowAndTheOtherOperandStays() {
    Proposal proposal = Proposal.of(new SliceAfterScatters(), COMBINED).assertSound(folder);
    assertThat(proposal.kernels())
        .containsExactly("negate", "reduce-scatter", "fused slice", "fused slice");
    assertThat(proposal.candidate().summary()).contains("2 slices of 128 B");
  }

  @Test
  void aFusionOfAllTheSlicesGoes() {
    HloModule given =
        Fixtures.module(
            "",
            """
            both {
              p = f32[4,3] parameter(0)
              a = f32[4,1] slice(p), slice={[0:4], [0:1]}
              b = f32[4,2] slice(p), slice={[0:4], [1:3]}
              ROOT t = (f32[4,1], f32[4,2]) tuple(a, b)
            }
            """,
            """
            w = f32[4,3] parameter(0)
            x = f32[4,3] negate(w)
            parts = (f32[4,1], f32[4,2]) fusion(x), kind=kInput, calls=both
            a = f32[4,1] get-tuple-element(parts), index=0
            b = f32[4,2] get-tuple-element(parts), index=1
            sums = (f32[1,1], f32[1,2]) reduce-scatter(a, b), dimensions={0}, to_apply=add, $ALL
            p = f32[1,1] get-tuple-element(sums), index=0
            q = f32[1,2] get-tuple-element(sums), index=1
            ROOT r = (f32[1,1], f32[1,2]) tuple(p, q)
            """);
    assertThat(Proposal.of(new SliceAfterScatters(), given).assertSound(folder).kernels())
        .containsExactly("negate", "reduce-scatter", "fused slice", "fused slice");
    // An argument may not be in memory that NCCL has registered.
    Proposal.assertLeaves(new SliceAfterScatters(), Proposal.edited(given, "negate", "bitcast"));
  }

  @Test
  void theGateRefusesASliceThatIsOffByOne() {
    assertThat(Proposal.of(new SliceAfterScatters(), COMBINED).verdictWith("\\[2:4\\]", "[1:3]"))
        .startsWith("VALUES");
  }

  @Test
  void slicesStayThatOverlapOrHaveOtherReadersOrOutliveTheirArray() {
    for (HloModule given :
        List.of(
            Proposal.edited(COMBINED, "\\[2:4\\]", "[1:3]"),
            Proposal.edited(COMBINED, "%start = ", "%also = f32[8,2] abs(%a)\n$0"),
            Proposal.edited(
                COMBINED,
                "%start = ",
                """
                %o = s32[] constant(0)
                %u = f32[8,4] dynamic-update-slice(%x, %y, %o, %o)
                $0\
                """))) {
      Proposal.assertLeaves(new SliceAfterScatters(), given);
    }
  }
}
