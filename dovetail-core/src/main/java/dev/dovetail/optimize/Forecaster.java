package dev.dovetail.optimize;

import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.BlockTimes;
import java.util.Optional;

/** Simulates orders of one plan, each under light and heavy contention too. */
final class Forecaster {
  /** The slowdowns of kernels between which the measured ones lie; docs/costs.md has those. */
  static final double LIGHT = 0.1;

  private static final double HEAVY = 0.6;

  private final Plan plan;
  private final Prices own;
  private final Optional<Prices> light;
  private final Optional<Prices> heavy;

  Forecaster(Plan plan, Prices own) {
    this.plan = plan;
    this.own = own;
    light = own.withKernelSlowdown(LIGHT);
    heavy = own.withKernelSlowdown(HEAVY);
  }

  Forecast of(Orders orders, long peakBytes) {
    double micros = micros(own, orders);
    return new Forecast(
        orders,
        peakBytes,
        micros,
        light.map(prices -> micros(prices, orders)).orElse(micros),
        heavy.map(prices -> micros(prices, orders)).orElse(micros));
  }

  private double micros(Prices prices, Orders orders) {
    return new BlockTimes(plan, prices, orders).stepMicros();
  }
}
