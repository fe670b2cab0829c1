package dev.dovetail.plan.follow;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one device through a program, evaluating what constants, ids and counters decide. */
final class Tracer {
  /**
   * The instructions and events that tracing may spend on all devices. Past it, loops are guessed.
   */
  static final long BUDGET = 60_000_000;

  private final Program program;
  private final int device;
  private final Map<Operation, Long> executions = new HashMap<>();
  private List<Event.Guess> guesses = List.of();
  private final List<Turn> route = new ArrayList<>();
  private long budget;
  private boolean usedId;

  /** A call, a branch or a loop that the device is inside, and that data does not decide. */
  private record Turn(Instruction instruction, int callee) {}

  Tracer(Program program, int device, long budget) {
    this.program = program;
    this.device = device;
    this.budget = budget;
  }

  List<Event> trace() {
    var events = new ArrayList<Event>();
    run(program.plan.module().entry(), List.of(), events);
    return events;
  }

  boolean usedId() {
    return usedId;
  }

  long budget() {
    return budget;
  }

  private @Nullable Object run(
      Computation computation, List<@Nullable Object> arguments, List<Event> events) {
    Routine routine = program.routine(computation);
    Block block = program.block(computation);
    @Nullable Object[] values = new Object[computation.size()];
    budget -= routine.ids.length + 1 + computation.size() / 16;
    for (int id : routine.ids) {
      Instruction instruction = computation.instruction(id);
      if (block != null) {
        program.launches(block).at(id).forEach(event -> emit(event, events));
      }
      values[id] =
          switch (instruction.opcode()) {
            case PARTITION_ID, REPLICA_ID -> id(instruction.opcode());
            case FUSION ->
                routine.evaluated.get(id)
                    ? run(callee(instruction, 0), routine.inputs(id, values), events)
                    : null;
            case CALL ->
                enter(
                    new Turn(instruction, 0),
                    callee(instruction, 0),
                    routine.inputs(id, values),
                    events);
            case CONDITIONAL ->
                block == null ? null : branch(block, id, routine.inputs(id, values), events);
            case WHILE ->
                block == null
                    ? null
                    : loop(
                        block,
                        id,
                        values[routine.operands[id][0]],
                        routine.evaluated.get(id),
                        events);
            default -> routine.evaluated.get(id) ? routine.evaluate(id, values, arguments) : null;
          };
    }
    return values[computation.rootId()];
  }

  private @Nullable Object enter(
      Turn turn, Computation callee, List<@Nullable Object> arguments, List<Event> events) {
    route.add(turn);
    Object result = run(callee, arguments, events);
    route.removeLast();
    return result;
  }

  private Computation callee(Instruction instruction, int index) {
    return program.plan.module().computation(instruction.calledComputations().get(index));
  }

  private IntArray id(Opcode opcode) {
    usedId = true;
    DeviceGrid grid = program.plan.grid();
    return IntArray.scalar(
        ElementType.U32,
        opcode == Opcode.PARTITION_ID ? grid.partitionOf(device) : grid.replicaOf(device));
  }

  private void emit(Event event, List<Event> events) {
    switch (event) {
      case Event.Work(double micros)
          when !events.isEmpty() && events.getLast() instanceof Event.Work(double before) ->
          events.set(events.size() - 1, new Event.Work(before + micros));
      case Event.Issue issue when issue.operation().hasWindows() || !guesses.isEmpty() ->
          events.add(
              new Event.Issue(
                  issue.operation(), issue.stream(), execution(issue.operation()), guesses));
      case Event.AwaitCarried await ->
          events.add(new Event.AwaitCarried(await.block(), await.id(), guesses));
      default -> events.add(event);
    }
  }

  /** Once an operation has run under a guess, its executions can no longer be counted. */
  private long execution(Operation operation) {
    long count = guesses.isEmpty() ? executions.getOrDefault(operation, 0L) : -1;
    if (!operation.hasWindows()) {
      return 0;
    }
    executions.put(operation, count < 0 ? count : count + 1);
    return count < 0 ? count : operation.representative(count);
  }

  private @Nullable Object branch(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    List<Block> branches = block.step(id).blocks();
    if (operands.getFirst() instanceof IntArray selector) {
      ElementType type =
          block.computation().operandShapes(id).getFirst().leaves().getFirst().type();
      int taken = ControlFlow.branchTaken(type, selector.first(), branches.size());
      return enter(
          new Turn(block.step(id).instruction(), taken),
          branches.get(taken).computation(),
          operands.subList(taken + 1, taken + 2),
          events);
    }
    if (program.stepMicros.isPresent()) {
      int slowest =
          IntStream.range(0, branches.size())
              .boxed()
              .max(
                  Comparator.comparingDouble(i ->
                      Arrays.stream(program.stepMicros.orElseThrow().apply(branches.get(i))).sum()))
              .orElseThrow();
      run(branches.get(slowest).computation(), operands.subList(slowest + 1, slowest + 2), events);
    } else if (program.isFollowed(block.step(id))) {
      guessBranches(block, id, operands, events);
    }
    return null;
  }

  private void guessBranches(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    List<Block> branches = block.step(id).blocks();
    List<List<Event>> tried =
        IntStream.range(0, branches.size())
            .mapToObj(i ->
                guessing(
                    block,
                    id,
                    i,
                    guessed ->
                        run(
                            branches.get(i).computation(),
                            operands.subList(i + 1, i + 2),
                            guessed)))
            .toList();
    if (Traces.areInterchangeable(tried, guesses.size() + 1)) {
      // Whichever branch a device takes, its peers see the same.
      Traces.withoutLastGuess(tried.getFirst(), guesses).forEach(events::add);
    } else {
      tried.forEach(events::addAll);
    }
  }

  private @Nullable Object loop(
      Block block, int id, @Nullable Object initial, boolean resultIsNeeded, List<Event> events) {
    var loop = (Step.Loop) block.step(id);
    OptionalLong trips = loop.tripCount();
    boolean ignoresState =
        trips.isPresent()
            && !resultIsNeeded
            && loop.blocks().stream().noneMatch(program::isSteered);
    if (ignoresState && loop.blocks().stream().noneMatch(program::varies)) {
      repeat(loop, trips.getAsLong(), events);
      return null;
    }
    var iterations = new ArrayList<Event>();
    Map<Operation, Long> executionsBefore =
        executions.isEmpty() ? Map.of() : new HashMap<>(executions);
    Object state = initial;
    for (long iteration = 0; budget > 0; iteration++) {
      var once = new ArrayList<Event>();
      Map<Operation, Long> earlier = ignoresState ? new HashMap<>(executions) : Map.of();
      List<@Nullable Object> arguments = Collections.singletonList(state);
      Object test = iterate(loop, loop.condition(), arguments, once);
      if (trips.isEmpty() && !(test instanceof IntArray)) {
        break;
      }
      if (trips.isPresent()
          ? iteration == trips.getAsLong()
          : test instanceof IntArray more && more.first() == 0) {
        events.addAll(iterations);
        addLastTest(iteration, once, events);
        return state;
      }
      Object next = iterate(loop, loop.body(), arguments, once);
      if (trips.isEmpty() && Objects.equals(next, state)) {
        if (program.stepMicros.isPresent()) {
          break;
        }
        events.addAll(iterations);
        events.add(new Event.Repeat(iteration, 1, once));
        events.add(new Event.Endless(block, id, guesses));
        return null;
      }
      state = next;
      if (!iterations.isEmpty()
          && iterations.getLast() instanceof Event.Repeat last
          && last.body().equals(once)) {
        long skipped = ignoresState ? skipAlike(earlier, trips.getAsLong() - iteration - 1) : 0;
        iteration += skipped;
        iterations.set(
            iterations.size() - 1,
            new Event.Repeat(last.firstIteration(), last.count() + 1 + skipped, last.body()));
      } else {
        budget -= 8L * once.size();
        iterations.add(new Event.Repeat(iteration, 1, once));
      }
    }
    executions.clear();
    executions.putAll(executionsBefore);
    guessLoop(block, id, initial, events);
    return null;
  }

  /**
   * Counts the coming iterations, up to a limit, that end before any window opens or closes, and so
   * are like the one that began at the earlier counts. Returns their number.
   */
  private long skipAlike(Map<Operation, Long> earlier, long limit) {
    long alike = limit;
    for (var counted : executions.entrySet()) {
      long before = earlier.getOrDefault(counted.getKey(), 0L);
      long now = counted.getValue();
      if (now != before) {
        long room = now < 0 ? 0 : Math.max(0, counted.getKey().nextChange(before) - now);
        alike = Math.min(alike, room / Math.abs(now - before));
      }
    }
    long skipped = alike;
    executions.replaceAll(
        (operation, now) -> now + skipped * (now - earlier.getOrDefault(operation, 0L)));
    return skipped;
  }

  private void repeat(Step.Loop loop, long trips, List<Event> events) {
    var once = new ArrayList<Event>();
    loop.blocks().forEach(callee -> iterate(loop, callee, List.of(), once));
    if (trips > 0) {
      events.add(new Event.Repeat(0, trips, once));
    }
    if (program.stepMicros.isEmpty()) {
      var test = new ArrayList<Event>();
      iterate(loop, loop.condition(), List.of(), test);
      addLastTest(trips, test, events);
    }
  }

  /** Runs a loop's condition or body, into events that will lie in a {@link Event.Repeat}. */
  private @Nullable Object iterate(
      Step.Loop loop, Block callee, List<@Nullable Object> arguments, List<Event> events) {
    return enter(new Turn(loop.instruction(), 0), callee.computation(), arguments, events);
  }

  private void addLastTest(long iteration, List<Event> test, List<Event> events) {
    if (program.stepMicros.isEmpty() && !test.isEmpty()) {
      events.add(new Event.Repeat(iteration, 1, test));
    }
  }

  /** Two iterations show whether each stands alone, and so whether any number can. */
  private void guessLoop(Block block, int id, @Nullable Object initial, List<Event> events) {
    var loop = (Step.Loop) block.step(id);
    if (program.stepMicros.isPresent()) {
      repeat(loop, loop.assumedTrips(), events);
      return;
    }
    if (!program.isFollowed(loop)) {
      return;
    }
    List<@Nullable Object> arguments =
        Collections.singletonList(Traces.invariantPart(initial, loop.body().computation()));
    // The condition runs once more than the body.
    run(loop.condition().computation(), arguments, events);
    for (int sample = 0; sample < (guesses.size() < 4 ? 2 : 1); sample++) {
      events.addAll(
          guessing(
              block,
              id,
              sample,
              guessed ->
                  loop.blocks()
                      .reversed()
                      .forEach(callee -> run(callee.computation(), arguments, guessed))));
    }
  }

  private List<Event> guessing(Block block, int id, int choice, Consumer<List<Event>> trace) {
    List<Event.Guess> outer = guesses;
    Fact decider =
        program
            .decider(block.step(id).instruction())
            .orElseGet(() -> new Fact(Agreement.by(program.plan.grid().deviceCount(), _ -> 0), ""));
    var guess =
        new Event.Guess(
            block,
            id,
            choice,
            decider,
            route.stream()
                .map(turn -> turn.instruction.name() + "#" + turn.callee + "/")
                .collect(Collectors.joining()),
            (int) route.stream().filter(turn -> turn.instruction.opcode() == Opcode.WHILE).count());
    guesses = Stream.concat(outer.stream(), Stream.of(guess)).toList();
    var events = new ArrayList<Event>();
    trace.accept(events);
    guesses = outer;
    return events;
  }
}
