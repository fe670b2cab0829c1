package dev.dovetail.simulate;

import dev.dovetail.cost.CostSource;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.Prediction;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A whole plan under some orders. Each block is run once, however often it executes. */
public final class Timeline {
  private final Plan plan;
  private final Prices prices;
  private final BlockRun[] runs;

  public Timeline(Plan plan, Prices prices, Orders orders) {
    this.plan = plan;
    this.prices = prices;
    runs = new BlockRun[plan.blocks().size()];
    for (Block block : plan.blocks()) {
      runs[block.index()] =
          new BlockRun(
              block,
              orders.of(block.computation()),
              stepMicros(block, prices, this::micros),
              prices,
              plan.streams());
    }
  }

  /** The time of each step of a block, given that of the blocks that it runs. */
  public static double[] stepMicros(
      Block block, Prices prices, ToDoubleFunction<Block> blockMicros) {
    double[] micros = new double[block.size()];
    Arrays.setAll(
        micros,
        id ->
            switch (block.step(id)) {
              case Step.Loop loop ->
                  loop.assumedTrips()
                      * (blockMicros.applyAsDouble(loop.condition())
                          + blockMicros.applyAsDouble(loop.body()));
              case Step.Branch branch ->
                  branch.blocks().stream().mapToDouble(blockMicros).max().orElse(0);
              default -> prices.of(block, id).micros();
            });
    return micros;
  }

  public double[] stepMicros(Block block) {
    return stepMicros(block, prices, this::micros);
  }

  public double stepMicros() {
    return micros(plan.entry());
  }

  public double micros(Block block) {
    return runs[block.index()].elapsedMicros();
  }

  BlockRun run(Block block) {
    return runs[block.index()];
  }

  /** Each block's lower bound. */
  public double[] boundMicros() {
    return boundMicros(true);
  }

  /** Each block's lower bound, with or without what overlap must cost the kernels. */
  public double[] boundMicros(boolean withSlowdown) {
    double[] bounds = new double[runs.length];
    for (Block block : plan.blocks()) {
      double[] micros = stepMicros(block, prices, callee -> bounds[callee.index()]);
      bounds[block.index()] =
          Math.max(
              LowerBound.micros(plan, block, micros),
              withSlowdown ? LowerBound.withSlowdown(plan, block, micros, prices) : 0);
    }
    return bounds;
  }

  /** How often each block runs in a step, when every conditional takes its slowest branch. */
  public double[] executions() {
    double[] counts = new double[runs.length];
    counts[plan.entry().index()] = 1;
    for (Block block : plan.blocks().reversed()) {
      double count = counts[block.index()];
      for (Step step : block.steps()) {
        if (step instanceof Step.Loop loop) {
          loop.blocks().forEach(callee -> counts[callee.index()] += count * loop.assumedTrips());
        } else if (step instanceof Step.Branch branch) {
          counts[
                  branch.blocks().stream()
                      .max(Comparator.comparingDouble(this::micros))
                      .orElseThrow()
                      .index()] +=
              count;
        }
      }
    }
    return counts;
  }

  public Prediction prediction(long peakBytes) {
    double[] counts = executions();
    double compute = 0;
    double communication = 0;
    for (Block block : plan.blocks()) {
      compute += counts[block.index()] * run(block).slowedMicros();
      for (int id = 0; id < block.size(); id++) {
        double micros = counts[block.index()] * prices.of(block, id).micros();
        compute += block.step(id) instanceof Step.Compute ? micros : 0;
        communication += block.step(id).communications().isEmpty() ? 0 : micros;
      }
    }
    double step = stepMicros();
    return new Prediction(
        step,
        compute,
        communication,
        Math.max(0, step - compute),
        Math.min(step, boundMicros()[plan.entry().index()]),
        peakBytes);
  }

  /** Where the step's costs came from, largest share first. */
  public List<CostShare> costShares() {
    record Priced(String name, CostSource source, double micros) {}
    double[] counts = executions();
    Map<CostSource, List<Priced>> bySource =
        plan.blocks().stream()
            .flatMap(block ->
                IntStream.range(0, block.size())
                    .filter(id -> Prices.takesTime(block.step(id)))
                    .mapToObj(id ->
                        new Priced(
                            block.step(id).instruction().name(),
                            prices.of(block, id).source(),
                            counts[block.index()] * prices.of(block, id).micros())))
            .sorted(Comparator.comparingDouble(priced -> -priced.micros()))
            .collect(Collectors.groupingBy(Priced::source, TreeMap::new, Collectors.toList()));
    return bySource.entrySet().stream()
        .map(entry ->
            new CostShare(
                entry.getKey(),
                entry.getValue().stream().map(Priced::name).toList(),
                entry.getValue().stream().mapToDouble(Priced::micros).sum()))
        .sorted(Comparator.comparingDouble(share -> -share.totalMicros()))
        .toList();
  }
}
