package dev.dovetail.runtime;

import dev.dovetail.check.HangChecker;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.Evaluator;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Verdict;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A plan made ready to run, once for all its devices and runs. */
public final class Executable {

  final Plan plan;
  final Evaluator evaluator;
  final Sharing sharing;
  final List<List<Action>> actions;

  /**
   * Each block's ids as they are taken. Arguments are there from the start, wherever they are
   * listed.
   */
  final List<int[]> orders;

  private @Nullable Verdict verdict;

  /**
   * Prepares a plan for a process that plays so many devices.
   *
   * @throws InvalidInputException with all that cannot be run, or if memory will not do
   */
  public Executable(Plan plan, int localDevices) {
    this.plan = plan;
    evaluator = new Evaluator(plan.module());
    var unsupported = new LinkedHashMap<String, List<Instruction>>();
    actions =
        plan.allBlocks().stream()
            .sorted(Comparator.comparingInt(Block::index))
            .map(block ->
                Action.of(
                    plan,
                    block,
                    evaluator,
                    (instruction, why) ->
                        unsupported.computeIfAbsent(why, _ -> new ArrayList<>()).add(instruction)))
            .toList();
    orders =
        plan.allBlocks().stream()
            .sorted(Comparator.comparingInt(Block::index))
            .map(block ->
                IntStream.range(0, block.size())
                    .boxed()
                    .sorted(
                        Comparator.comparing(
                            id -> block.thunk(id).instruction().opcode() != Opcode.PARAMETER))
                    .mapToInt(Integer::intValue)
                    .toArray())
            .toList();
    sharing = new Sharing(new Dataflow(plan.module()));
    List<String> obstacles =
        Stream.concat(
                shortage(localDevices).stream(),
                unsupported.entrySet().stream()
                    .map(entry -> describe(entry.getKey(), entry.getValue()))
                    .sorted())
            .toList();
    if (!obstacles.isEmpty()) {
      throw new InvalidInputException(
          Position.of(plan.module().entry().root().position().file()),
          "the module cannot be run:\n  " + String.join("\n  ", obstacles));
    }
  }

  public Plan plan() {
    return plan;
  }

  /** What the hang checker says of the plan. */
  public synchronized Verdict verdict() {
    if (verdict == null) {
      verdict = HangChecker.check(List.of(plan), List.of()).verdict();
    }
    return verdict;
  }

  private static String describe(String why, List<Instruction> instructions) {
    List<Instruction> ordered =
        instructions.stream()
            .sorted(Comparator.comparingInt(one -> one.position().line()))
            .toList();
    return why
        + ": "
        + Units.some(
            ordered.stream()
                .map(one ->
                    one.name()
                        + (one.position().line() > 0
                            ? " (line " + one.position().line() + ")"
                            : ""))
                .toList());
  }

  private Optional<String> shortage(int localDevices) {
    long eachBytes = new MemoryModel(sharing.flow()).peakBytes(Orders.AS_WRITTEN);
    long limitBytes = Runtime.getRuntime().maxMemory();
    return eachBytes <= limitBytes / localDevices
        ? Optional.empty()
        : Optional.of(
            "it needs "
                + Units.bytes(eachBytes)
                + " of memory for each of "
                + Units.count(localDevices, "device")
                + ", and Java may use "
                + Units.bytes(limitBytes)
                + " in all (DOVETAIL_JAVA_OPTS=-Xmx... sets that)");
  }
}
