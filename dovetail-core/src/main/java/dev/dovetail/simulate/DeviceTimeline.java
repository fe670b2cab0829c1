package dev.dovetail.simulate;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.follow.Device;
import dev.dovetail.plan.follow.Machine;
import dev.dovetail.plan.follow.Marks;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Program;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Prediction;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The step with each device on its own clock, for programs in which devices differ: those with
 * sends and receives, or whose communication depends on the device's id. A pipeline's fill and
 * drain then show as waiting. Kernels are not slowed beside collectives here.
 */
public final class DeviceTimeline implements Machine.Observer {
  private static final int WAITED = 0;
  private static final int EXECUTED = 1;

  private final Plan plan;
  private final Prices prices;
  private final int[] firstSlot;
  private final double[] totals;
  private List<Device> devices = List.of();

  private DeviceTimeline(Plan plan, Prices prices) {
    this.plan = plan;
    this.prices = prices;
    firstSlot =
        IntStream.concat(
                IntStream.of(0), plan.blocks().stream().mapToInt(block -> 2 * block.size()))
            .toArray();
    Arrays.parallelPrefix(firstSlot, Integer::sum);
    totals = new double[firstSlot[firstSlot.length - 1]];
  }

  /** Empty if all devices behave alike; also, with a note, if they do not all reach the end. */
  public static Optional<DeviceTimeline> of(
      Plan plan, Prices prices, Timeline alike, Consumer<String> notes) {
    List<Step> steps = plan.blocks().stream().flatMap(block -> block.steps().stream()).toList();
    boolean transfers =
        steps.stream()
            .flatMap(step -> step.communications().stream())
            .anyMatch(Communication::isSendOrReceive);
    boolean decides =
        steps.stream()
            .anyMatch(step ->
                step.bypassesQueue()
                    && (step instanceof Step.Loop loop
                        ? loop.tripCount().isEmpty()
                        : step.instruction().opcode() == Opcode.CONDITIONAL));
    if (!transfers
        && (!decides
            || Program.matchingTraces(plan, Marks.AS_WRITTEN, 0, plan.grid().deviceCount()).stream()
                    .distinct()
                    .limit(2)
                    .count()
                == 1)) {
      return Optional.empty();
    }
    var timeline = new DeviceTimeline(plan, prices);
    var micros = new HashMap<Block, double[]>();
    var machine =
        new Machine(
            Program.timedTraces(plan, block -> micros.computeIfAbsent(block, alike::stepMicros)),
            timeline);
    if (machine.run() != Machine.Ending.AT_REST
        || !machine.devices().stream().allMatch(Device::hasFinished)) {
      notes.accept(
          "The devices do not all reach the end (see dovetail check), so the prediction treats them"
              + " as alike.");
      return Optional.empty();
    }
    timeline.devices = machine.devices();
    return Optional.of(timeline);
  }

  /** The last device's finish and the busiest one's compute, which no order can beat. */
  public Prediction prediction(long peakBytes) {
    double step = devices.stream().mapToDouble(Device::nowMicros).max().orElseThrow();
    double compute = devices.stream().mapToDouble(Device::computeMicros).max().orElseThrow();
    double communication =
        plan.blocks().stream()
            .flatMapToDouble(block ->
                IntStream.range(0, block.size())
                    .filter(id -> !block.step(id).communications().isEmpty())
                    .mapToDouble(id -> executions(block, id) * prices.of(block, id).micros()))
            .sum();
    return new Prediction(step, compute, communication, step - compute, compute, peakBytes);
  }

  /** How long a device waits for a step in all, on average. */
  double waitedMicros(Block block, int id) {
    return totals[slot(block, id) + WAITED] / devices.size();
  }

  /** How often a device runs a step, on average. */
  double executions(Block block, int id) {
    return totals[slot(block, id) + EXECUTED]
        / devices.size()
        / Math.max(1, block.step(id).communications().size());
  }

  @Override
  public double micros(Operation operation) {
    return prices.of(operation.block(), operation.id()).micros()
        / Math.max(1, operation.block().step(operation.id()).communications().size());
  }

  @Override
  public void awaited(Task task, double waitedMicros) {
    int slot = slot(task.issue.operation().block(), task.issue.operation().id());
    totals[slot + WAITED] += waitedMicros;
    totals[slot + EXECUTED]++;
  }

  @Override
  public double[] totals() {
    return totals;
  }

  private int slot(Block block, int id) {
    return firstSlot[block.index()] + 2 * id;
  }
}
