package dev.dovetail.plan.follow;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A plan, prepared once for the tracing of all its devices. */
public final class Program {
  final Plan plan;

  /** Each step's time, for each block; absent when only the matching matters. */
  final Optional<Function<Block, double[]>> stepMicros;

  private final Map<Computation, Block> blocks = new HashMap<>();
  private final Map<Computation, Routine> routines = new HashMap<>();
  private final Map<Block, Launches> launches = new HashMap<>();
  private final BitSet varying = new BitSet();
  private final BitSet steered = new BitSet();
  private final Map<Instruction, Fact> deciders = new HashMap<>();
  private @Nullable Slice slice;

  private Program(Plan plan, Marks marks, Optional<Function<Block, double[]>> stepMicros) {
    this.plan = plan;
    this.stepMicros = stepMicros;
    Facts facts = null;
    for (Block block : plan.blocks()) {
      blocks.put(block.computation(), block);
      launches.put(
          block, new Launches(plan, block, marks, stepMicros.map(micros -> micros.apply(block))));
      varying.set(block.index(), launches(block).haveWindows());
      for (int id = 0; id < block.size(); id++) {
        Step step = block.step(id);
        boolean decides =
            step instanceof Step.Loop loop
                ? loop.tripCount().isEmpty()
                : step.instruction().opcode() == Opcode.CONDITIONAL;
        if (decides && isFollowed(step)) {
          facts = facts == null ? new Facts(plan) : facts;
          deciders.put(step.instruction(), facts.decider(step.instruction()));
          if (facts.decider(step.instruction()).isStatic()) {
            slice = slice == null ? new Slice(plan.module()) : slice;
            slice.addDecider(block.computation(), id);
            varying.set(block.index());
            steered.set(block.index());
          }
        }
        if (step.blocks().stream().anyMatch(this::isSteered)) {
          steered.set(block.index());
        }
        if (step.blocks().stream().anyMatch(this::varies)) {
          varying.set(block.index());
        }
      }
    }
  }

  /** Each device's communication. Control flow that data decides is tried in every way. */
  public static List<List<Event>> matchingTraces(
      Plan plan, Marks marks, int firstDevice, int deviceLimit) {
    return new Program(plan, marks, Optional.empty()).traces(firstDevice, deviceLimit);
  }

  /** Each device's work. Where data decides, it takes the slowest branch, or one iteration. */
  public static List<List<Event>> timedTraces(Plan plan, Function<Block, double[]> stepMicros) {
    return new Program(plan, Marks.AS_WRITTEN, Optional.of(stepMicros))
        .traces(0, plan.grid().deviceCount());
  }

  /** A trace that never asked for its device's id is every device's. */
  private List<List<Event>> traces(int firstDevice, int deviceLimit) {
    var traces = new ArrayList<List<Event>>();
    long budget = Tracer.BUDGET;
    for (int device = firstDevice; device < deviceLimit; device++) {
      var tracer = new Tracer(this, device, budget);
      List<Event> trace = tracer.trace();
      if (!tracer.usedId()) {
        return Collections.nCopies(deviceLimit - firstDevice, trace);
      }
      budget = tracer.budget();
      traces.add(!traces.isEmpty() && trace.equals(traces.getLast()) ? traces.getLast() : trace);
    }
    return traces;
  }

  boolean isFollowed(Step step) {
    return stepMicros.isPresent()
        ? !step.blocks().isEmpty()
        : step.blocks().stream()
            .anyMatch(block -> block.communicates() || launches(block).awaitCarried());
  }

  /** Whether one execution of a block can differ from the next. */
  boolean varies(Block block) {
    return varying.get(block.index());
  }

  /** Whether a block varies with the values that it is given, and not only by its windows. */
  boolean isSteered(Block block) {
    return steered.get(block.index());
  }

  Optional<Fact> decider(Instruction controlFlow) {
    return Optional.ofNullable(deciders.get(controlFlow));
  }

  @Nullable Block block(Computation computation) {
    return blocks.get(computation);
  }

  Launches launches(Block block) {
    return requireNonNull(launches.get(block));
  }

  Routine routine(Computation computation) {
    Block block = blocks.get(computation);
    return routines.computeIfAbsent(
        computation,
        _ ->
            new Routine(
                computation,
                slice == null ? new BitSet() : slice.of(computation),
                id ->
                    block != null && (launches(block).emitsAt(id) || isFollowed(block.step(id)))));
  }
}
