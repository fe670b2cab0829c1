package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NarrowGathersTest {
  private static final String FUSIONS =
      """
      square { p = f32[2,4] parameter(0)  ROOT s = f32[2,4] multiply(p, p) }
      narrow {
        p = f32[8,4] parameter(0)
        flat = f32[32] bitcast(p)
        ROOT n = bf16[32] convert(flat)
      }
      turn {
        p = f32[8,4] parameter(0)
        t = f32[4,8] transpose(p), dimensions={1,0}
        n = bf16[4,8] convert(t)
        ROOT e = bf16[4,8] negate(n)
      }
      """;

  @TempDir Path folder;

  private static HloModule gathering(String rest) {
    return Fixtures.module(
        "",
        FUSIONS,
        """
        x = f32[2,4] parameter(0)
        shard = f32[2,4] fusion(x), kind=kLoop, calls=square
        start = (f32[2,4], f32[8,4]) all-gather-start(shard), dimensions={0}, $ALL
        whole = f32[8,4] all-gather-done(start)
        """
            + rest);
  }

  private static final HloModule TWO_READERS =
      gathering(
          """
          a = bf16[32] fusion(whole), kind=kLoop, calls=narrow
          b = bf16[4,8] fusion(whole), kind=kLoop, calls=turn
          c = bf16[32] abs(a)
          ROOT r = (bf16[32], bf16[4,8]) tuple(c, b)
          """);

  @Test
  void theConvertJoinsTheShardsKernelAndAnEmptiedFusionGoes() {
    Proposal proposal = Proposal.of(new NarrowGathers(), TWO_READERS).assertSound(folder);
    assertThat(proposal.kernels())
        .containsExactly("fused convert", "all-gather", "fused negate", "abs");
    assertThat(proposal.candidate().summary()).contains("1 gather", "64 B");
  }

  @Test
  void aShardThatIsNeededWideStays() {
    HloModule given =
        gathering(
            """
            a = bf16[32] fusion(whole), kind=kLoop, calls=narrow
            ROOT r = (bf16[32], f32[2,4]) tuple(a, shard)
            """);
    assertThat(Proposal.of(new NarrowGathers(), given).assertSound(folder).kernels())
        .containsExactly("fused multiply", "fused convert", "all-gather", "copy");
  }

  @Test
  void oneOperandOfACombinedGatherInAnUnscheduledModule() {
    HloModule given =
        Proposal.edited(
            Fixtures.module(
                """
                x = f32[2] parameter(0)
                y = f32[2] parameter(1)
                both = (f32[8], f32[8]) all-gather(x, y), dimensions={0}, $ALL
                first = f32[8] get-tuple-element(both), index=0
                second = f32[8] get-tuple-element(both), index=1
                rows = f32[4,2] reshape(second)
                half = f16[4,2] convert(rows)
                ROOT r = (f32[8], f16[4,2]) tuple(first, half)
                """),
            "is_scheduled=true, ",
            "");
    Proposal proposal = Proposal.of(new NarrowGathers(), given).assertSound(folder);
    assertThat(proposal.kernels()).containsExactly("convert", "all-gather", "reshape", "copy");
    assertThat(Dovetail.print(proposal.result())).contains("(f32[8], f16[8]) all-gather");
  }

  @Test
  void aKernelMayReadOneGatherAndFeedAnother() {
    HloModule given =
        Fixtures.module(
            "",
            """
            both { p = f64[8] parameter(0)  n = f32[8] convert(p)  ROOT e = f32[8] negate(n) }
            """,
            """
            x = f64[2] parameter(0)
            some = f64[8] all-gather(x), dimensions={0}, $ALL
            shard = f32[8] fusion(some), kind=kLoop, calls=both
            all = f32[32] all-gather(shard), dimensions={0}, $ALL
            ROOT r = bf16[32] convert(all)
            """);
    assertThat(Proposal.of(new NarrowGathers(), given).assertSound(folder).candidate().summary())
        .contains("2 gathers");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "f32[8,4] | negate(whole)",
        "f32[8,4] | copy(whole)",
        "f16[8,4] | convert(whole)",
        "f64[8,4] | convert(whole)",
        "s32[8,4] | bitcast(whole)"
      })
  void anyOtherReaderKeepsItWide(String shape, String reader) {
    Proposal.assertLeaves(
        new NarrowGathers(),
        gathering(
            """
            a = bf16[32] fusion(whole), kind=kLoop, calls=narrow
            b = %s %s
            ROOT r = (bf16[32], %s) tuple(a, b)
            """
                .formatted(shape, reader, shape)));
  }

  @Test
  void theGateRefusesADetourThroughAnotherType() {
    assertThat(
            Proposal.of(new NarrowGathers(), TWO_READERS)
                .verdictWith(
                    "ROOT %convert.new = bf16\\[2,4\\] convert\\(%s\\)",
                    "%half = f16[2,4] convert(%s)\nROOT %convert.new = bf16[2,4] convert(%half)"))
        .startsWith("VALUES");
  }
}
