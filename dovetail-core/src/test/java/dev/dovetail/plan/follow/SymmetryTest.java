package dev.dovetail.plan.follow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Programs;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SymmetryTest {
  private static final int DEVICES = 12;

  private static Itineraries follow(HloModule module) {
    DeviceGrid grid = JobSize.of(module, OptionalInt.empty(), OptionalInt.empty(), _ -> {});
    return Itineraries.matching(List.of(Plan.of(module, grid, 1)), Marks.AS_WRITTEN, Set.of());
  }

  /** Where each device comes to rest; nothing if the run ends in a clash. */
  private static List<List<Object>> endings(Itineraries itineraries) {
    var machine = new Machine(itineraries, new Machine.Observer() {});
    if (machine.run() != Machine.Ending.AT_REST) {
      return List.of();
    }
    return IntStream.range(0, DEVICES)
        .mapToObj(id -> machine.device(itineraries.symmetry().followedFor(id)))
        .map(device ->
            List.<Object>of(
                device.hasFinished(),
                device.queued().stream().map(task -> List.of(task.issue, task.iteration)).toList()))
        .toList();
  }

  private static int divisor(Random random) {
    return List.of(1, 2, 3, 4, 6, 12).get(random.nextInt(6));
  }

  private static String braces(Stream<List<Integer>> lists) {
    return lists.toList().toString().replace('[', '{').replace(']', '}').replace(" ", "");
  }

  /** A collective, or a send and a receive, among devices that lie in some regular pattern. */
  private static String exchange(Random random) {
    int width = divisor(random);
    boolean alternative = random.nextBoolean();
    if (random.nextInt(3) == 0 || width == DEVICES) {
      Stream<List<Integer>> groups =
          IntStream.range(0, DEVICES)
              .boxed()
              .collect(Collectors.groupingBy(id -> alternative ? id % width : id / width))
              .values()
              .stream();
      return "ROOT got = f32[2] all-reduce(value), to_apply=add, channel_id=1,"
          + " use_global_device_ids=true, replica_groups="
          + braces(groups);
    }
    int senders = random.nextInt(4) == 0 ? DEVICES : DEVICES - width;
    String pairs =
        braces(IntStream.range(0, senders).mapToObj(id -> List.of(id, (id + width) % DEVICES)));
    if (alternative) {
      return "ROOT got = f32[2] collective-permute(value), channel_id=1, source_target_pairs="
          + pairs;
    }
    int stage = divisor(random);
    String over =
        Programs.over(
            pairs,
            random.nextBoolean()
                ? ""
                : braces(
                    IntStream.range(0, senders)
                        .mapToObj(id -> List.of(id / stage, id / stage + 2))));
    return Programs.passOn(over, over);
  }

  /** A loop of exchanges, some of which the devices skip by their id and the counter. */
  private static HloModule randomProgram(Random random) {
    var callees = new StringBuilder("idle { ROOT value = f32[2] parameter(0) }\n");
    var body =
        new StringBuilder(
            "id = u32[] partition-id()\nme = s32[] convert(id)\nzero = s32[] constant(0)\n");
    for (int k = random.nextInt(3); k >= 0; k--) {
      callees.append(
          "busy%d { value = f32[2] parameter(0)\n%s\n}\n".formatted(k, exchange(random)));
      body.append(
          """
          width@ = s32[] constant(%d)
          period@ = s32[] constant(%d)
          place@ = s32[] divide(me, width@)
          turn@ = s32[] add(place@, i)
          phase@ = s32[] remainder(turn@, period@)
          joins@ = pred[] compare(phase@, zero), direction=EQ
          result@ = f32[2] conditional(joins@, value, value), true_computation=busy@, false_computation=idle
          """
              .formatted(divisor(random), 1 + random.nextInt(2))
              .replace("@", String.valueOf(k)));
    }
    return Programs.loop(
        "is_scheduled=true, num_partitions=" + DEVICES,
        callees.toString(),
        1 + random.nextInt(6),
        body + "next = f32[2] copy(result0)");
  }

  @Test
  void everyDeviceEndsWhereTheOneFollowedForItDoes() {
    int spared = 0;
    int stuck = 0;
    for (long seed = 0; seed < 600; seed++) {
      Itineraries itineraries = follow(randomProgram(new Random(seed)));
      List<List<Object>> endings = endings(itineraries);
      assertThat(endings).as("seed %d", seed).isEqualTo(endings(itineraries.withoutSymmetry()));
      spared += DEVICES - itineraries.symmetry().followed().length;
      stuck += endings.stream().anyMatch(ending -> ending.contains(false)) ? 1 : 0;
    }
    assertThat(spared).isGreaterThan(2000);
    assertThat(stuck).isBetween(100, 500);
  }

  @Test
  void likePipelinesAreFollowedAsOne() {
    int stages = 16;
    int width = 256;
    String over =
        Programs.over(
            braces(
                IntStream.range(0, (stages - 1) * width).mapToObj(id -> List.of(id, id + width))),
            braces(
                IntStream.range(0, (stages - 1) * width)
                    .mapToObj(id -> List.of(id / width, id / width + 31))));
    HloModule module =
        Programs.loop(
            "is_scheduled=true, num_partitions=" + stages * width,
            "",
            47,
            Programs.passOn(over, over) + "next = f32[2] copy(got)");
    Symmetry symmetry = follow(module).symmetry();
    assertThat(symmetry.followed()).hasSize(stages);
    assertThat(symmetry.devices(width).toArray())
        .isEqualTo(IntStream.range(width, 2 * width).toArray());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {{0,1},{1,2},{2,3},{3,0}} |               | 0 0 0 0
          {{0,1},{1,2},{2,3}}       |               | 0 1 2 3
          {{0,2},{1,3}}             |               | 0 0 2 2
          {{0,2},{1,3}}             | {{0,1},{0,1}} | 0 0 2 2
          {{0,2},{1,3}}             | {{0,1},{1,2}} | 0 1 2 3
          """)
  void devicesAreAlikeIfTheirPartnersAndWindowsAre(
      String pairs, @Nullable String windows, String expected) {
    String over = Programs.over(pairs, windows == null ? "" : windows);
    Symmetry symmetry =
        follow(Programs.loop(3, Programs.passOn(over, over) + "next = f32[2] copy(got)"))
            .symmetry();
    assertThat(
            IntStream.range(0, 4).mapToObj(device -> String.valueOf(symmetry.followedFor(device))))
        .containsExactly(expected.split(" "));
  }
}
