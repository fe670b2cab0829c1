package dev.dovetail.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.cost.Profile;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.proto.HloProtos;
import dev.dovetail.io.InputFile;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.result.Optimization;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Profiles and source lines, across the rewrites. */
class ProfileOfRewritesTest {
  private static final HloModule LOOP =
      Programs.loop(
          3,
          """
          work = f32[2] negate(value)
          next = f32[2] all-reduce(work), $ALL, to_apply=add, metadata={source_file="a.py" source_line=7 scheduling_name="next"}
          """);

  private static Optimization unrolled(Options options) {
    Optimization result =
        Dovetail.optimize(LOOP, options.withForcedRewrites(true).withKeepSync(true));
    assertThat(Fixtures.names(result.module().entry())).contains("work.trip2");
    return result;
  }

  private static double stepMicros(HloModule module, String costs) {
    return Dovetail.analyze(module, Fixtures.costing(costs)).prediction().stepMicros();
  }

  @ParameterizedTest
  @CsvSource({
    "x.4.trip3, x.4",
    "x.trip3.trip1, x",
    "x.trip3.2.trip1, x",
    "x.remat2.trip0.remat, x",
    "x.1.copy_12, x.1",
    "x.new.2.trip1, x.new.2",
    "x.copy.1, x.copy.1",
    "round.trip, round.trip"
  })
  void aCopyIsKnownByItsName(String copy, String original) {
    assertThat(Profile.originalName(copy)).isEqualTo(original);
  }

  @Test
  void theProfileOfTheGivenModulePricesEveryCopy() {
    Options options = Fixtures.costing("work=10 next=100");
    Optimization result = unrolled(options);
    assertThat(result.schedule().after().stepMicros()).isCloseTo(330, within(1e-6));
    Analysis analysis = Dovetail.analyze(result.module(), options);
    assertThat(analysis.prediction().stepMicros()).isCloseTo(330, within(1e-6));
    assertThat(analysis.coverage().orElseThrow().unused()).isEmpty();
    assertThatThrownBy(() -> stepMicros(result.module(), "other=1"))
        .hasMessageContaining("another module");
  }

  @Test
  void theProfileOfTheResultPricesEachCopyAndTheGivenModuleByTheirMean() {
    HloModule result = unrolled(Options.defaults()).module();
    String costs = "next.trip0=10 next.trip1=20 next.trip2=60";
    assertThat(Dovetail.analyze(result, Fixtures.costing(costs)).collectives())
        .extracting(CollectiveTime::timeMicros)
        .containsExactlyInAnyOrder(10.0, 20.0, 60.0);
    assertThat(stepMicros(LOOP, costs)).isCloseTo(90, within(1e-6));
  }

  @Test
  void whatWasMadeAnewTakesOnlyATimeOfItsOwn() {
    HloModule combined =
        Fixtures.module(
            """
            x = f32[64] parameter(0)
            ROOT sum.new = f32[64] all-reduce(x), $ALL, to_apply=add, metadata={scheduling_name="sum"}
            """);
    assertThat(stepMicros(combined, "sum=100")).isZero();
    assertThat(stepMicros(combined, "sum=100 sum.new=7")).isEqualTo(7);
    Profile earlier =
        Profile.parse("costs { name: 'work' cost_us: 1 } costs { name: 'sum.new' cost_us: 7 }");
    assertThat(earlier.forRewritesOf(LOOP).microsByName(LOOP)).containsOnlyKeys("work");
    assertThat(earlier.forRewritesOf(combined).microsByName(combined)).containsKey("sum.new");
  }

  @Test
  void everyCopyKeepsItsSourceLine() {
    HloModule result = unrolled(Options.defaults()).module();
    HloModule reread = HloProtos.read(InputFile.of("result.pb", HloProtos.write(result)));
    assertThat(Dovetail.analyze(reread, Options.defaults()).collectives())
        .extracting(CollectiveTime::source)
        .containsExactly("a.py:7", "a.py:7", "a.py:7");
  }
}
