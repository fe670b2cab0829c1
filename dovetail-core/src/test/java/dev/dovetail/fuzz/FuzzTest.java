package dev.dovetail.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.fuzz.Breach.Stage;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A quick sample of what {@link Fuzz} tries at length. */
class FuzzTest {
  @Test
  void checkAgreesWithRunsAndWithEveryInterleaving() {
    Tally tally = tryAll(0, 300, Stage.GIVEN);
    assertThat(tally.share("safe")).isGreaterThan(0.6);
    assertThat(tally.share("deadlock")).isGreaterThan(0.05);
    assertThat(tally.share("unknown")).isBetween(0.05, 0.25);
  }

  @Test
  void scheduleAndDecomposeKeepNumbersAndVerdicts() {
    Tally tally = tryAll(300, 120, Stage.SCHEDULE, Stage.DECOMPOSE);
    assertThat(tally.share("changed by schedule")).isGreaterThan(0.6);
    assertThat(tally.share("changed by decompose")).isGreaterThan(0.02);
  }

  @Test
  void whateverTheGateAcceptsDoesTheSame() {
    Tally tally = tryAll(420, 40, Stage.GATE);
    assertThat(tally.share("mutants accepted")).isGreaterThan(1);
    assertThat(tally.share("mutants refused for values")).isGreaterThan(0.5);
    assertThat(tally.share("mutants refused for buffers")).isGreaterThan(0.2);
  }

  @Test
  void forcedRewritesKeepNumbersAndVerdicts() {
    Tally tally = tryAll(0, 200, Stage.OPTIMIZE);
    assertThat(
            List.of(
                "narrow",
                "sink",
                "unroll",
                "unstack",
                "skip-fill",
                "skip-copy",
                "keep",
                "hoist",
                "streams",
                "split",
                "combine"))
        .allSatisfy(kind -> assertThat(tally.share("applied " + kind)).isGreaterThan(0.01));
    assertThat(tally.share("changed by unroll_partly")).isGreaterThan(0.01);
    assertThat(tally.share("refused a proposal of optimize")).isLessThan(0.05);
  }

  /** Nothing in an unscheduled module is in place. */
  @Test
  void trainingStepsAreSafeInPlaceAsGiven() {
    for (long seed = 0; seed < 40; seed++) {
      Subject step = TrainingStep.subject(seed);
      String unscheduled = Dovetail.print(step.module()).replace(", is_scheduled=true", "");
      assertThat(
              Observation.of(step)
                  .hasNumbersOf(Observation.of(step.with(Dovetail.parse(unscheduled)))))
          .as("seed %d", seed)
          .isTrue();
    }
  }

  private static Tally tryAll(long firstSeed, int programs, Stage... stages) {
    var tally = new Tally();
    for (long seed = firstSeed; seed < firstSeed + programs; seed++) {
      Trial trial = Trial.of(seed, EnumSet.copyOf(List.of(stages)));
      assertThat(trial.breaches()).as("seed %d", seed).isEmpty();
      tally.add(trial);
    }
    return tally;
  }
}
