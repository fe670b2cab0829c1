package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HoistInvariantsTest {
  private static final String[] ONE_WEIGHT = {
    "row = $R fusion(w, i), kind=kLoop, calls=take\n",
    "row = $R slice(w), slice={[1:2], [0:$Q], [0:$N]}\n"
  };

  @TempDir Path folder;

  @Test
  void aGatherOfWhatNeverChangesLeavesItsLoop() {
    Proposal hoisted =
        Proposal.of(Passes.hoist(Passes.AMPLE_BYTES), Scans.step(3, 8, ONE_WEIGHT))
            .assertSound(folder);
    assertThat(hoisted.kernels("forward")).doesNotContain("all-gather", "slice");
    assertThat(hoisted.kernels("backward")).contains("all-gather");
    assertThat(hoisted.verdictWith("(get-tuple-element\\(%first\\), index=)2", "$13"))
        .startsWith("VALUES");
  }

  @Test
  void oneThatGoesByTheCounterStays() {
    Proposal.assertLeaves(Passes.hoist(Passes.AMPLE_BYTES), Scans.step(3, 8));
  }

  @Test
  void oneInABodyThatTwoLoopsShareStays() {
    Proposal.assertLeaves(
        Passes.hoist(Passes.AMPLE_BYTES),
        Proposal.edited(Scans.step(3, 8, ONE_WEIGHT), "body=%backward", "body=%forward"));
  }

  @Test
  void oneForWhichThereIsNoMemoryStays() {
    Proposal.assertLeaves(Passes.hoist(1), Scans.step(3, 8, ONE_WEIGHT));
  }

  @Test
  void aSliceThatGoesByAnOuterLoopKeepsItsOffsetsTrue() {
    HloModule given =
        Fixtures.module(
            "",
            """
            more { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 n = s32[] constant(3)
              ROOT go = pred[] compare(i, n), direction=LT }
            again { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 n = s32[] constant(3)
              ROOT go = pred[] compare(i, n), direction=LT }
            inner { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 at = s32[] get-tuple-element(s), index=1
              w = f32[3] get-tuple-element(s), index=2 x = f32[4] get-tuple-element(s), index=3
              row = f32[1] dynamic-slice(w, at), dynamic_slice_sizes={1},
                backend_config={"dynamic_slice_config":{"loop_index":"1","byte_offset":"0","byte_stride":"4"}}
              whole = f32[4] all-gather(row), $ALL, dimensions={0}
              y = f32[4] multiply(x, whole) one = s32[] constant(1) next = s32[] add(i, one)
              ROOT r = $S tuple(next, at, w, y) }
            outer { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 unused = s32[] get-tuple-element(s), index=1
              w = f32[3] get-tuple-element(s), index=2 x = f32[4] get-tuple-element(s), index=3
              o = s32[] constant(0) j = s32[] copy(o) at = s32[] copy(i) first = $S tuple(j, at, w, x)
              loop = $S while(first), condition=again, body=inner
              y = f32[4] get-tuple-element(loop), index=3 one = s32[] constant(1) next = s32[] add(i, one)
              ROOT r = $S tuple(next, unused, w, y) }
            """
                .replace("$S", "(s32[], s32[], f32[3], f32[4])"),
            """
            w = f32[3] parameter(0) x = f32[4] parameter(1) o = s32[] constant(0) i = s32[] copy(o) j = s32[] copy(o)
            y = f32[4] copy(x) first = $S tuple(i, j, w, y) loop = $S while(first), condition=more, body=outer
            ROOT out = f32[4] get-tuple-element(loop), index=3
            """
                .replace("$S", "(s32[], s32[], f32[3], f32[4])"));
    Proposal hoisted = Proposal.of(Passes.hoist(Passes.AMPLE_BYTES), given).assertSound(folder);
    assertThat(hoisted.verdictWith("\"loop_index\":\"0\"", "\"loop_index\":\"1\""))
        .isNotEqualTo("accepted");
    // Nested loops, written out wholly and in part.
    for (long budget = 40; budget < 160; budget += 10) {
      Proposal.of(new Unroll(budget + 20), given).assertSound(folder);
    }
  }
}
