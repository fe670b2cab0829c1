package dev.dovetail.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.Programs;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Plan;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EncountersTest {
  private static Encounters of(HloModule module) {
    return HangChecker.examine(
            Plan.of(
                module, JobSize.of(module, OptionalInt.empty(), OptionalInt.empty(), _ -> {}), 1))
        .encounters();
  }

  private static List<String> pairs(HloModule module) {
    Encounters encounters = of(module);
    assertThat(encounters.doubt()).isEmpty();
    return encounters.pairs().stream()
        .map(pair ->
            Stream.of(pair.first(), pair.second())
                .map(party -> party.instruction().name())
                .sorted()
                .collect(Collectors.joining(" ")))
        .toList();
  }

  /** Two branches that peers cannot tell apart, and a parameter that picks one. */
  private static HloModule eitherWay(String sharding) {
    return Fixtures.module(
        "",
        """
        yes { p = f32[] parameter(0) ROOT a = f32[] all-reduce(p), to_apply=add, $ALL }
        no { p = f32[] parameter(0) ROOT b = f32[] all-reduce(p), to_apply=add, $ALL }
        """,
        """
        take = pred[] parameter(0)%s
        x = f32[] parameter(1)
        ROOT out = f32[] conditional(take, x, x), true_computation=yes, false_computation=no
        """
            .formatted(sharding));
  }

  @Test
  void devicesThatTakeOneWayMeetAtOneInstruction() {
    assertThat(pairs(Programs.loop(9, "next = f32[2] all-reduce(value), to_apply=add, $ALL")))
        .isEmpty();
    assertThat(pairs(eitherWay(", sharding={replicated}"))).isEmpty();
  }

  @Test
  void aSendMeetsItsReceive() {
    assertThat(pairs(Programs.pipeline(4, 9, ""))).containsExactly("recv send");
    assertThat(of(Programs.pipeline(4, 9, "")).pairs())
        .extracting(Encounters.Pair::inOneExecution)
        .containsExactly(true);
    String late =
        Programs.passOn(Programs.over("{{0,1}}", "{{1,4}}"), Programs.over("{{0,1}}", "{{0,3}}"));
    assertThat(of(Programs.loop(9, late + "next = f32[2] copy(got)")).pairs())
        .extracting(Encounters.Pair::inOneExecution)
        .containsExactly(false);
  }

  @Test
  void branchesMeetAcrossCallsAndAsyncCalls() throws IOException {
    assertThat(pairs(Samples.module("async-call-branches-meet.safe")))
        .containsExactlyInAnyOrder("total0 total1", "total0 total2", "total1 total2");
    assertThat(pairs(eitherWay(""))).contains("a b");
  }

  @Test
  void anInstructionMeetsItselfFromAnotherIteration() throws IOException {
    assertThat(pairs(Samples.module("periodic-branch.safe"))).containsExactly("total total");
  }

  @Test
  void thereMayBeMoreWhereDataDecidesOrTheProgramHangs() throws IOException {
    assertThat(of(Samples.module("atomic-sum-decides.unknown")).doubt())
        .get()
        .asString()
        .contains("binned");
    assertThat(of(Samples.module("async-call-branch-alone.deadlock")).doubt()).isPresent();
    assertThat(of(Samples.module("async-call-beside-collective.unknown")).doubt()).isEmpty();
  }
}
