package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.RunOptions;
import dev.dovetail.Runner;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.result.Schedule;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scheduling a dump in which XLA has made collectives plain. */
class ReopeningTest {
  private static final String COSTS = "sum=10 last=10 work=30";

  private static HloModule dump(String marks) {
    return Fixtures.module(
        """
        x = f32[8] parameter(0)
        y = f32[8] parameter(1)
        sum = f32[8] all-reduce(x), to_apply=add, $ALL%s
        work = f32[8] multiply(x, y)
        both = f32[8] add(sum, work)
        last = f32[32] all-gather(both), dimensions={0}, $ALL, metadata={scheduling_name="all-gather-start"}
        ROOT r = (f32[32], f32[8]) tuple(last, sum)
        """
            .formatted(marks));
  }

  private static List<String> opcodes(Schedule schedule) {
    return schedule.module().entry().instructions().stream()
        .map(Instruction::opcodeText)
        .filter(text -> text.matches("all-.*|async-start"))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ", metadata={scheduling_name=\"all-reduce-start\"}",
        ", backend_config={\"collective_backend_config\":{\"is_sync\":true}}"
      })
  void onlyWhatThenOverlapsStaysAsync(String marks) {
    Schedule schedule = Dovetail.schedule(dump(marks), Fixtures.costing(COSTS));
    assertThat(List.of(schedule.before().stepMicros(), schedule.after().stepMicros()))
        .containsExactly(50.0, 40.0);
    assertThat(opcodes(schedule)).containsExactly("async-start", "all-gather");
    HloModule read = Dovetail.parse(Dovetail.print(schedule.module()));
    assertThat(Dovetail.analyze(read, Fixtures.costing(COSTS)).prediction())
        .isEqualTo(schedule.after());
    assertThat(schedule.before().boundMicros()).isLessThanOrEqualTo(40);
    try (Runner runner = Runner.onVirtualDevices()) {
      assertThat(runner.run(read, Options.defaults(), RunOptions.defaults()).outputs())
          .isEqualTo(runner.run(dump(marks), Options.defaults(), RunOptions.defaults()).outputs());
    }
  }

  @Test
  void aCollectiveThatWasNeverAsyncOrIsToStaySyncStaysPlain() {
    assertThat(opcodes(Dovetail.schedule(dump(""), Fixtures.costing(COSTS))))
        .containsExactly("all-reduce", "all-gather");
    HloModule marked = dump(", metadata={scheduling_name=\"all-reduce-start\"}");
    assertThat(opcodes(Dovetail.schedule(marked, Fixtures.costing(COSTS).withKeepSync(true))))
        .containsExactly("all-reduce", "all-gather");
  }

  @Test
  void aProfileOfTheScheduledNamesApplies() {
    Options options = Fixtures.costing("sum=1 all-gather-start=7 work=30");
    assertThat(Dovetail.analyze(dump(""), options).prediction().communicationMicros()).isEqualTo(8);
  }
}
