package dev.dovetail.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Effort;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Cause;
import dev.dovetail.result.Schedule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SchedulePropertiesTest {
  @Property(tries = 120, seed = "7")
  void anOrderIsLegalFitsAndIsNoWorse(@ForAll long seed) {
    var random = new Random(seed);
    var graph = new RandomGraph(random, 3 + random.nextInt(60));
    HloModule module = graph.module();
    long given = Dovetail.analyze(module, graph.options()).prediction().peakBytes();
    long limit = given + given * random.nextInt(3) / 8;
    Options options =
        graph
            .options()
            .withMemoryLimitBytes(limit)
            .withMaxInFlight(1 + random.nextInt(4))
            .withEffort(random.nextInt(4) == 0 ? Effort.NORMAL : Effort.QUICK);
    Schedule schedule = Dovetail.schedule(module, options);
    assertThat((double) graph.time(schedule.module().entry()))
        .isEqualTo(schedule.after().stepMicros())
        .isBetween(schedule.after().boundMicros(), (double) graph.time(module.entry()));
    assertThat(Dovetail.analyze(schedule.module(), options).prediction().peakBytes())
        .isLessThanOrEqualTo(limit);
  }

  @Property(tries = 100, seed = "9")
  void causesBlameTheOrderOnlyWhereSchedulingGains(@ForAll long seed) {
    var random = new Random(seed);
    var graph = new RandomGraph(random, 3 + random.nextInt(40));
    Options options = graph.options();
    Schedule schedule = Dovetail.schedule(graph.module(), options);
    assertThat(Dovetail.analyze(schedule.module(), options).collectives())
        .noneMatch(one -> one.cause() == Cause.ORDER);
    if (schedule.after().stepMicros() < 0.95 * schedule.before().stepMicros()) {
      assertThat(Dovetail.analyze(graph.module(), options).collectives())
          .anyMatch(one -> one.cause() == Cause.ORDER || one.cause() == Cause.QUEUED);
    }
  }

  @Test
  void smallGraphsGetTheirOptimum() {
    var random = new Random(11);
    var excesses = new ArrayList<Double>();
    for (int trial = 0; trial < 300; trial++) {
      var graph = new RandomGraph(random, 4 + random.nextInt(7));
      excesses.add(
          graph.time(Dovetail.schedule(graph.module(), graph.options()).module().entry())
                  / (double) graph.optimum()
              - 1);
    }
    System.out.printf(
        "Optimal on %d of %d small graphs; the worst is %.2f%% over.%n",
        Collections.frequency(excesses, 0.0), excesses.size(), 100 * Collections.max(excesses));
    assertThat(excesses).containsOnly(0.0);
  }
}
