package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeepGathersTest {
  @TempDir Path folder;

  private static HloModule unrolled(int width, String... pairs) {
    return Proposal.of(new Unroll(10_000), Scans.step(4, width, pairs)).result();
  }

  private static long gathers(Proposal proposal) {
    return proposal.kernels().stream().filter("all-gather"::equals).count();
  }

  @Test
  void aShardIsTheSameWhetherItIsConvertedBeforeOrAfterABitcast() {
    HloModule given =
        Fixtures.module(
            """
            w = f32[1,2,4] parameter(0)
            early = bf16[1,2,4] convert(w) a = bf16[2,4] bitcast(early)
            x = bf16[8,4] all-gather(a), dimensions={0}, $ALL
            y = bf16[4,4] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}
            flat = f32[2,4] bitcast(w) b = bf16[2,4] convert(flat)
            again = bf16[8,4] all-gather(b), dimensions={0}, $ALL
            ROOT z = bf16[8,4] dot(again, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
            """);
    assertThat(Proposal.of(Passes.keep(Passes.AMPLE_BYTES), given).assertSound(folder).kernels())
        .containsExactly("convert", "all-gather", "dot", "dot");
  }

  @Test
  void theBackwardPassUsesTheForwardOnesWeights() {
    Proposal kept = Proposal.of(Passes.keep(Passes.AMPLE_BYTES), unrolled(8)).assertSound(folder);
    assertThat(gathers(kept)).isEqualTo(4);
    assertThat(
            kept.verdictWith(
                "(dot\\(\\S+, %weight.trip)1(\\), lhs_contracting_dims=\\{1},"
                    + " rhs_contracting_dims=\\{1})",
                "$12$2"))
        .startsWith("VALUES");
  }

  @Test
  void weightsAreKeptOnlyWhileMemoryLasts() {
    HloModule given = unrolled(1024);
    long weightBytes = 4L << 20;
    long liveBytes =
        Arrays.stream(MemoryModel.of(given).liveBytesByNode(Orders.AS_WRITTEN)).max().orElseThrow();
    long earlier = Long.MAX_VALUE;
    for (int spare = 1; spare <= 4; spare++) {
      long capBytes = liveBytes + spare * weightBytes;
      Proposal kept = Proposal.of(Passes.keep(capBytes), given);
      assertThat(
              Arrays.stream(MemoryModel.of(kept.result()).liveBytesByNode(Orders.AS_WRITTEN))
                  .max()
                  .orElseThrow())
          .isLessThanOrEqualTo(capBytes);
      assertThat(gathers(kept))
          .isLessThanOrEqualTo(earlier)
          .isGreaterThanOrEqualTo(spare == 1 ? 5 : 4);
      earlier = gathers(kept);
    }
    assertThat(earlier).isEqualTo(4);
  }

  @Test
  void aWeightThatIsOverwrittenIsGatheredAgain() {
    HloModule given =
        unrolled(
            8,
            "y = $X tanh(product)",
            "begun = $X all-reduce-start(weight), $ALL, to_apply=add sum = $X"
                + " all-reduce-done(begun) y = $X add(sum, product)");
    assertThat(gathers(Proposal.of(Passes.keep(Passes.AMPLE_BYTES), given).assertSound(folder)))
        .isEqualTo(8);
  }

  @Test
  void aGatherOfSeveralArraysLosesOnlyThoseThatAreKept() {
    HloModule given =
        Fixtures.module(
            """
            a = f32[2] parameter(0) b = f32[2] parameter(1)
            first = f32[8] all-gather(a), $ALL, dimensions={0}
            x = f32[8] tanh(first)
            both = (f32[8], f32[8]) all-gather(b, a), $ALL, dimensions={0}
            other = f32[8] get-tuple-element(both), index=0 again = f32[8] get-tuple-element(both), index=1
            y = f32[8] multiply(x, other) ROOT z = f32[8] subtract(y, again)
            """);
    assertThat(
            Proposal.of(Passes.keep(Passes.AMPLE_BYTES), given)
                .assertSound(folder)
                .result()
                .entry()
                .instructions())
        .filteredOn(each -> each.opcode() == Opcode.ALL_GATHER)
        .extracting(Instruction::operands)
        .containsExactly(List.of("a"), List.of("b"));
  }
}
