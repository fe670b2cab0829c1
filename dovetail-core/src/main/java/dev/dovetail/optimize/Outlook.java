package dev.dovetail.optimize;

import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Rewrite;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.simulate.Simulation;
import dev.dovetail.simulate.ThunkRef;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/**
 * A step that the search could reach. What only the best one is asked for is worked out late.
 *
 * @param lightMicros the same where kernels suffer little from collectives
 * @param exposedMicros how long the step waits for the collectives of each source line
 * @param gains the share of the step that each rewrite saves; NaN where that was not timed
 */
record Outlook(
    double micros,
    double lightMicros,
    Supplier<Map<String, Double>> exposedMicros,
    Supplier<Map<RewriteKind, Double>> gains) {
  /** So many thunks are paced and simulated in a few hundredths of a second. */
  static final int TIMED_THUNKS = 2_000;

  /** A simulated module, with what its rewrites saved. */
  static Outlook of(Simulation simulation, Map<RewriteKind, Double> gains) {
    return new Outlook(
        simulation.stepMicros(),
        simulation.stepMicros(),
        () -> bySource(simulation.plan(), simulation::exposedMicros),
        () -> gains);
  }

  /** The last draft of some chains in an order. Devices are followed only where they differ. */
  static Outlook of(List<Chain> chains, Forecast order, boolean devicesDiffer) {
    Draft last = chains.getLast().last();
    Supplier<Map<RewriteKind, Double>> gains = () -> gains(chains);
    if (devicesDiffer) {
      var followed =
          of(
              Simulation.of(
                  last.plan().withModule(last.ordered(order.orders())), last.setting().costs()),
              Map.of());
      return new Outlook(followed.micros, order.lightMicros(), followed.exposedMicros, gains);
    }
    return new Outlook(
        order.micros(),
        order.lightMicros(),
        () -> {
          var times = new BlockTimes(last.plan(), last.prices(), order.orders());
          double[] executions = times.executions();
          return bySource(
              last.plan(), site -> executions[site.block().index()] * times.waitMicros(site));
        },
        gains);
  }

  /** The step that lies so many times as far beyond this one as this lies beyond a shorter one. */
  Outlook beyond(Outlook shorter, double times) {
    return new Outlook(
        micros + times * (micros - shorter.micros),
        lightMicros + times * (lightMicros - shorter.lightMicros),
        () -> {
          var exposed = new TreeMap<String, Double>();
          exposedMicros
              .get()
              .forEach((source, wait) -> exposed.merge(source, (1 + times) * wait, Double::sum));
          shorter
              .exposedMicros
              .get()
              .forEach((source, wait) -> exposed.merge(source, -times * wait, Double::sum));
          exposed.replaceAll((_, wait) -> Math.max(0, wait));
          return exposed;
        },
        shorter.gains);
  }

  /** The step that is so many times as long in all its parts. */
  Outlook times(double factor) {
    return beyond(new Outlook(0, 0, Map::of, gains), factor - 1);
  }

  /** The same step, after one more rewrite that was not timed. */
  Outlook with(RewriteKind kind) {
    return new Outlook(
        micros,
        lightMicros,
        exposedMicros,
        () -> {
          var all = new EnumMap<>(Map.of(kind, Double.NaN));
          all.putAll(gains.get());
          return all;
        });
  }

  private static Map<RewriteKind, Double> gains(List<Chain> chains) {
    var gains = new EnumMap<RewriteKind, Double>(RewriteKind.class);
    for (Chain chain : chains) {
      if (chain.last().size() > TIMED_THUNKS) {
        chain
            .links()
            .forEach(link -> gains.put(link.kind(), link.kind().isMinor() ? 0 : Double.NaN));
      } else if (!chain.links().isEmpty()) {
        gains.putAll(shares(chain.rewrites(), chain.first().forecast().micros()));
      }
    }
    return gains;
  }

  static Map<RewriteKind, Double> shares(List<Rewrite> rewrites, double stepMicros) {
    var shares = new EnumMap<RewriteKind, Double>(RewriteKind.class);
    rewrites.forEach(rewrite ->
        shares.put(RewriteKind.named(rewrite.kind()), rewrite.savedMicros() / stepMicros));
    return shares;
  }

  private static Map<String, Double> bySource(Plan plan, ToDoubleFunction<ThunkRef> exposedMicros) {
    var lines = new SourceLines(plan.module());
    var exposed = new TreeMap<String, Double>();
    ThunkRef.all(plan)
        .filter(site ->
            !site.thunk().communications().isEmpty() && exposedMicros.applyAsDouble(site) > 0)
        .forEach(site ->
            exposed.merge(
                lines.nearest(site.block().computation(), site.id()),
                exposedMicros.applyAsDouble(site),
                Double::sum));
    return exposed;
  }
}
