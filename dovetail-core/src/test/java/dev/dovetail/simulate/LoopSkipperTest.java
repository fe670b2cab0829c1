package dev.dovetail.simulate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Fixtures;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.model.CostSettings;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Streams;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Skipping the iterations of a loop gives what running them would. */
class LoopSkipperTest {
  private static final List<String> PAIRS =
      List.of("{0,1}", "{0,1},{2,3}", "{0,1},{1,2},{2,3}", "{3,2},{2,0}");

  /** A loop of transfers, kernels and an inner loop, beside a copy; not all devices need meet. */
  private static HloModule pipeline(Random random, long trips) {
    var parts =
        new ArrayList<>(
            List.of(
                "r = $T recv(t), $P s = $T send(x, t), $P k = $X negate(x) rd = ($X, token[])"
                    + " recv-done(r), channel_id=2 sd = token[] send-done(s), channel_id=2",
                "wide = f32[%d] iota(), iota_dimension=0".formatted(1 + random.nextInt(1 << 26)),
                "g = $X all-reduce-start(x), channel_id=1, replica_groups={{0,1},{2,3}},"
                    + " use_global_device_ids=true, to_apply=add m = $X sine(x) gd = $X"
                    + " all-reduce-done(g)",
                "in = $X while(x), condition=again, body=inner, " + count(1 + random.nextInt(30))));
    Collections.shuffle(parts.subList(1, parts.size()), random);
    List<String> body = new ArrayList<>(parts.subList(0, 1 + random.nextInt(parts.size())));
    Collections.shuffle(body, random);
    String text =
        """
        again { p = $X parameter(0) ROOT t = pred[] constant(true) }
        inner { p = $X parameter(0) q = $X all-reduce(p), channel_id=3, replica_groups={{0,2},{1},{3}}, use_global_device_ids=true, to_apply=add ROOT n = $X negate(q) }
        more { p = $X parameter(0) ROOT t = pred[] constant(true) }
        body { x = $X parameter(0) t = token[] after-all() %s ROOT next = $X cosine(x) }
        |x = $X parameter(0) y = $Y parameter(1) c = ($Y, $Y, u32[]) copy-start(y)
        w = $X while(x), condition=more, body=body, %s cd = $Y copy-done(c)
        last = $X all-reduce(w), $ALL, to_apply=add
        """
            .formatted(String.join(" ", body), count(trips))
            .replace("$T", "($X, u32[], token[])")
            .replace("$X", "f32[" + (1 + random.nextInt(1 << 22)) + "]")
            .replace("$Y", "f32[" + (1L << (20 + random.nextInt(13))) + "]")
            .replace(
                "$P",
                "channel_id=2, frontend_attributes={_xla_send_recv_source_target_pairs={"
                    + PAIRS.get(random.nextInt(PAIRS.size()))
                    + "}}");
    return Fixtures.module(
        "", text.substring(0, text.indexOf('|')), text.substring(text.indexOf('|') + 1));
  }

  private static String count(long trips) {
    return "backend_config={\"known_trip_count\":{\"n\":\"" + trips + "\"}}";
  }

  private static Simulation simulate(HloModule module) {
    return Simulation.of(
        Plan.of(module, new DeviceGrid(1, 4), 1),
        new CostSettings(
            Cluster.named("h100"),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Estimator.MODEL,
            true));
  }

  private static List<Command> unrolled(List<Command> program) {
    return program.stream()
        .flatMap(command ->
            command instanceof Command.Repeat loop
                ? Collections.nCopies((int) loop.count(), unrolled(loop.body())).stream()
                    .flatMap(List::stream)
                : Stream.of(command))
        .toList();
  }

  @Property(tries = 150, seed = "5")
  void aLoopTakesAsLongAsItsIterationsWrittenOut(@ForAll long seed) {
    var random = new Random(seed);
    Simulation simulation = simulate(pipeline(random, 1 + random.nextInt(200)));
    Streams streams = simulation.plan().streams();
    Fleet fleet =
        Fleet.of(simulation.plan(), simulation.prices(), simulation.blocks()).orElseThrow();
    List<DeviceTime> skipping = Simulator.run(streams, fleet, _ -> Observer.NONE).orElseThrow();
    List<DeviceTime> whole =
        Simulator.run(streams, fleet.map(LoopSkipperTest::unrolled), _ -> Observer.NONE)
            .orElseThrow();
    for (int cohort = 0; cohort < whole.size(); cohort++) {
      DeviceTime expected = whole.get(cohort);
      DeviceTime actual = skipping.get(cohort);
      var rounding = within(1e-7 * expected.micros());
      assertThat(actual.micros()).isCloseTo(expected.micros(), rounding);
      assertThat(actual.busyMicros()).isCloseTo(expected.busyMicros(), rounding);
      expected
          .waits()
          .forEach((site, wait) ->
              assertThat(actual.waits().getOrDefault(site, Wait.NONE).micros())
                  .isCloseTo(wait.micros(), rounding));
    }
  }

  @Property(tries = 60, seed = "6")
  void aBillionIterationsGoAtTheSteadyPace(@ForAll long seed) {
    double pace =
        (simulate(pipeline(new Random(seed), 40_000)).stepMicros()
                - simulate(pipeline(new Random(seed), 20_000)).stepMicros())
            / 20_000;
    Simulation simulation = simulate(pipeline(new Random(seed), 1_000_000_000));
    assertThat(simulation.notes()).isEmpty();
    assertThat(simulation.stepMicros()).isCloseTo(1e9 * pace, withinPercentage(0.5));
  }

  @Property(tries = 30, seed = "8")
  void theLanesAddUpToTheFigures(@ForAll long seed) {
    HloModule module = pipeline(new Random(seed), 1000);
    Simulation simulation = simulate(module);
    Stretch thunk = simulation.lanes(new MemoryModel(new Dataflow(module))).thunk();
    assertThat(computeMicros(thunk))
        .isCloseTo(simulation.prediction(0).computeMicros(), withinPercentage(1e-5));
  }

  @Property(tries = 30, seed = "9")
  void theComputeLaneOfARepeatStaysWithinIt(@ForAll long seed) {
    HloModule module = pipeline(new Random(seed), 1000);
    assertNoOverlap(simulate(module).lanes(new MemoryModel(new Dataflow(module))).thunk());
  }

  private static void assertNoOverlap(Stretch stretch) {
    double slackMicros = 1e-6 * stretch.micros();
    double endMicros = 0;
    for (Span span : stretch.spans()) {
      if (!(span instanceof Span.Busy work) || work.lane() == Lanes.COMPUTE) {
        assertThat(span.beginMicros()).isGreaterThanOrEqualTo(endMicros - slackMicros);
        endMicros = span.beginMicros() + span.micros();
      }
      if (span instanceof Span.Loop loop) {
        assertNoOverlap(loop.iteration());
      }
    }
    assertThat(endMicros).isLessThanOrEqualTo(stretch.micros() + slackMicros);
  }

  private static double computeMicros(Stretch stretch) {
    return stretch.spans().stream()
        .mapToDouble(span ->
            switch (span) {
              case Span.Busy work -> work.lane() == Lanes.COMPUTE ? work.micros() : 0;
              case Span.Stall _ -> 0;
              case Span.Loop loop -> (double) loop.trips() * computeMicros(loop.iteration());
            })
        .sum();
  }
}
