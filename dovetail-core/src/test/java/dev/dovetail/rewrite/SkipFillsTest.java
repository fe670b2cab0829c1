package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SkipFillsTest {
  private static final String FOR_GPU = ", backend_config={\"operation_queue_id\":\"0\"}";

  @TempDir Path folder;

  /** The loop writes one row of the first array on each trip, and adds to the second. */
  private static HloModule scan(int trips, String row, String settings) {
    return Fixtures.module(
        "",
        """
        fill {
          seven = f32[] constant(7)
          one = f32[3,2] broadcast(seven), dimensions={}
          other = f32[3,2] copy(one)
          ROOT both = (f32[3,2], f32[3,2]) tuple(one, other)
        }
        more {
          state = $S parameter(0)
          i = s32[] get-tuple-element(state), index=0
          trips = s32[] constant(%d)
          ROOT again = pred[] compare(i, trips), direction=LT
        }
        body {
          state = $S parameter(0)
          i = s32[] get-tuple-element(state), index=0
          stack = f32[3,2] get-tuple-element(state), index=1
          total = f32[3,2] get-tuple-element(state), index=2
          x = f32[1,2] get-tuple-element(state), index=3
          o = s32[] constant(0)
          one = s32[] constant(1)
          two = s32[] constant(2)
          at = s32[] subtract(two, i)
          sum = f32[1,2] all-reduce(x), to_apply=add, $ALL
          row = f32[1,2] %s
          written = f32[3,2] dynamic-update-slice(stack, row, at, o)
          doubled = f32[3,2] add(total, total)
          j = s32[] add(i, one)
          ROOT next = $S tuple(j, written, doubled, x)
        }
        """
            .replace("$S", "(s32[], f32[3,2], f32[3,2], f32[1,2])")
            .formatted(trips, row),
        """
        x = f32[1,2] parameter(0)
        o = s32[] constant(0)
        i = s32[] copy(o)
        fills = (f32[3,2], f32[3,2]) fusion(), kind=kLoop, calls=fill%s
        s = f32[3,2] get-tuple-element(fills), index=0
        t = f32[3,2] get-tuple-element(fills), index=1
        first = $S tuple(i, s, t, x)
        loop = $S while(first), condition=more, body=body
        rows = f32[3,2] get-tuple-element(loop), index=1
        grown = f32[3,2] get-tuple-element(loop), index=2
        ROOT r = f32[3,2] subtract(rows, grown)
        """
            .replace("$S", "(s32[], f32[3,2], f32[3,2], f32[1,2])")
            .formatted(settings));
  }

  private static HloModule unrolled(HloModule module, long budget) {
    return Proposal.of(new Unroll(budget), module).result();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({"rolled, 0", "partly unrolled, 50", "unrolled, 1000"})
  void onlyTheFillThatIsOverwrittenGoes(String form, long budget) {
    HloModule rolled = scan(form.startsWith("partly") ? 7 : 3, "negate(sum)", FOR_GPU);
    Proposal proposal =
        Proposal.of(new SkipFills(), budget == 0 ? rolled : unrolled(rolled, budget))
            .assertSound(folder);
    assertThat(proposal.kernels().contains("while")).isEqualTo(!form.equals("unrolled"));
    assertThat(proposal.kernels()).contains("fused copy").doesNotContain("fused tuple");
    assertThat(Dovetail.print(proposal.result())).containsOnlyOnce("AllocateBuffer");
    assertThat(proposal.candidate().summary()).contains("1 array of 24 B");
  }

  @Test
  void aFillStaysIfARowIsLeftOrReadFirst() {
    HloModule twoRows = scan(2, "negate(sum)", FOR_GPU);
    HloModule reading = scan(3, "dynamic-slice(stack, at, o), dynamic_slice_sizes={1,2}", FOR_GPU);
    for (HloModule given : List.of(twoRows, reading)) {
      Proposal.assertLeaves(new SkipFills(), given);
      Proposal.assertLeaves(new SkipFills(), unrolled(given, 1000));
    }
  }

  @Test
  void aModuleThatMayBeForCpusKeepsItsFills() {
    Proposal.assertLeaves(new SkipFills(), scan(3, "negate(sum)", ""));
  }

  @Test
  void theGateRefusesARowLeftUnfilled() {
    Proposal covered = Proposal.of(new SkipFills(), scan(3, "negate(sum)", FOR_GPU));
    var oneTripLess =
        new Proposal(scan(2, "negate(sum)", FOR_GPU), covered.candidate(), covered.limits());
    assertThat(oneTripLess.verdictWith("constant\\(3\\)", "constant(2)")).startsWith("VALUES");
  }
}
