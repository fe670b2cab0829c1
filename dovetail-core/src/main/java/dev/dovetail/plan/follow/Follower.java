package dev.dovetail.plan.follow;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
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
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Follows one device through a plan, evaluating what constants, ids and counters decide. */
final class Follower {
  /** The instructions and events that may be spent on all devices. Past it, loops are guessed. */
  static final long BUDGET = 60_000_000;

  /** Two sample iterations of each loop in a deeper nest would be too many. */
  private static final int MOST_NESTED_SAMPLES = 4;

  private final Guide guide;
  private final int device;
  private final Map<Operation, Long> executions = new HashMap<>();
  private Context context;
  private long budget;

  Follower(Guide guide, int device, long budget) {
    this.guide = guide;
    this.device = device;
    this.budget = budget;
    context = guide.outermost;
  }

  List<Event> itinerary() {
    var events = new ArrayList<Event>();
    run(guide.plan.entry().computation(), List.of(), events);
    return events;
  }

  long budget() {
    return budget;
  }

  private @Nullable Object run(
      Computation computation, List<@Nullable Object> arguments, List<Event> events) {
    Excerpt excerpt = guide.excerpt(computation);
    Block block = guide.block(computation);
    @Nullable Object[] values = new Object[computation.size()];
    budget -= excerpt.ids.length + 1 + computation.size() / 16;
    for (int id : excerpt.ids) {
      Instruction instruction = computation.instruction(id);
      if (block != null && !block.step(id).callees().isEmpty()) {
        values[id] = controlFlow(block, id, excerpt, excerpt.inputs(id, values), events);
        continue;
      }
      if (block != null) {
        guide.launches(block).at(id).forEach(event -> emit(event, events));
      }
      if (excerpt.evaluated.get(id)) {
        values[id] =
            switch (instruction.opcode()) {
              case PARTITION_ID, REPLICA_ID -> id(instruction.opcode());
              case FUSION, CALL, ASYNC_START ->
                  run(
                      guide.plan.module().callees(instruction).getFirst(),
                      excerpt.inputs(id, values),
                      new ArrayList<>());
              default -> excerpt.evaluate(id, values, arguments);
            };
      }
    }
    return values[computation.rootId()];
  }

  private @Nullable Object controlFlow(
      Block block, int id, Excerpt excerpt, List<@Nullable Object> operands, List<Event> events) {
    Step step = block.step(id);
    boolean isFollowed = excerpt.followed.get(id);
    boolean isEvaluated = excerpt.evaluated.get(id);
    boolean isAsync = step instanceof Step.Start;
    if (guide.isTimed() && !isAsync) {
      events.add(isFollowed ? new Event.Enter(block, id) : new Event.Run(block, id));
    }
    List<Event> inner = isFollowed && !isAsync ? events : new ArrayList<>();
    Object result = null;
    if (isFollowed || isEvaluated) {
      result =
          switch (step.instruction().opcode()) {
            case WHILE -> loop(block, id, operands.getFirst(), isEvaluated, inner);
            case CONDITIONAL -> branch(block, id, operands, inner);
            default ->
                enter(
                    context.along(context.route().into(id, 0)),
                    step.callees().getFirst(),
                    operands,
                    inner);
          };
    }
    for (Event event : guide.launches(block).at(id)) {
      emit(
          isFollowed && event instanceof Event.Issue call
              ? new Event.Spawn(call.in(context), inner, guide.decides(step.callees().getFirst()))
              : event,
          events);
    }
    return result;
  }

  private @Nullable Object enter(
      Context inner, Block callee, List<@Nullable Object> arguments, List<Event> events) {
    Context outer = context;
    context = inner;
    Object result = run(callee.computation(), arguments, events);
    context = outer;
    return result;
  }

  private IntArray id(Opcode opcode) {
    DeviceGrid grid = guide.plan.grid();
    return IntArray.scalar(
        ElementType.U32,
        opcode == Opcode.PARTITION_ID ? grid.partitionOf(device) : grid.replicaOf(device));
  }

  private void emit(Event event, List<Event> events) {
    events.add(
        switch (event) {
          case Event.Issue issue ->
              new Event.Issue(
                  issue.operation(), issue.stream(), execution(issue.operation()), context);
          case Event.AwaitCarried await ->
              new Event.AwaitCarried(await.block(), await.id(), context.guesses());
          default -> event;
        });
  }

  /**
   * Once an operation has run under a guess, its executions can no longer be counted. It then stays
   * at -1 less the count so far.
   */
  private long execution(Operation operation) {
    if (!operation.hasWindows()) {
      return 0;
    }
    long known = executions.getOrDefault(operation, 0L);
    long count = known < 0 || context.guesses().isEmpty() ? known : -1 - known;
    executions.put(operation, count < 0 ? count : count + 1);
    return count < 0 ? count : operation.representative(count);
  }

  private @Nullable Object branch(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    Step step = block.step(id);
    List<Block> branches = step.blocks();
    if (operands.getFirst() instanceof IntArray selector
        && !guide.dependsOnData(step.instruction())) {
      return take(
          step,
          id,
          ControlFlow.branchTaken(selector.shape().type(), selector.first(), branches.size()),
          operands,
          events);
    }
    if (guide.branchMicros.isPresent()) {
      int slowest =
          IntStream.range(0, branches.size())
              .boxed()
              .max(
                  Comparator.comparingDouble(
                      i -> guide.branchMicros.orElseThrow().applyAsDouble(branches.get(i))))
              .orElseThrow();
      take(step, id, slowest, operands, events);
    } else if (guide.isFollowed(step)) {
      guessBranches(block, id, operands, events);
    }
    return null;
  }

  private @Nullable Object take(
      Step conditional, int id, int branch, List<@Nullable Object> operands, List<Event> events) {
    return enter(
        context.along(context.route().into(id, branch)),
        conditional.blocks().get(branch),
        operands.subList(branch + 1, branch + 2),
        events);
  }

  private void guessBranches(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    List<Block> branches = block.step(id).blocks();
    var tried = new ArrayList<List<Event>>();
    for (int i = 0; i < branches.size(); i++) {
      tried.add(new ArrayList<>());
      enter(
          context.under(guess(block, id, i)),
          branches.get(i),
          operands.subList(i + 1, i + 2),
          tried.getLast());
    }
    events.addAll(
        Events.asOne(tried, context)
            .orElseGet(() -> tried.stream().flatMap(List::stream).toList()));
  }

  private @Nullable Object loop(
      Block block, int id, @Nullable Object initial, boolean resultIsNeeded, List<Event> events) {
    var loop = (Step.Loop) block.step(id);
    OptionalLong trips = loop.tripCount();
    boolean ignoresState =
        trips.isPresent() && !resultIsNeeded && loop.blocks().stream().noneMatch(guide::isSteered);
    if (ignoresState && loop.blocks().stream().noneMatch(guide::varies)) {
      repeat(block, id, trips.getAsLong(), events);
      return null;
    }
    var iterations = new ArrayList<Event>();
    Map<Operation, Long> executionsBefore =
        executions.isEmpty() ? Map.of() : new HashMap<>(executions);
    Object state = initial;
    for (long iteration = 0; budget > 0 && !guide.dependsOnData(loop.instruction()); iteration++) {
      var once = new ArrayList<Event>();
      Map<Operation, Long> earlier = ignoresState ? new HashMap<>(executions) : Map.of();
      List<@Nullable Object> arguments = Collections.singletonList(state);
      Object test = iterate(loop, id, 0, arguments, once);
      if (trips.isEmpty() && !(test instanceof IntArray)) {
        break;
      }
      if (trips.isPresent()
          ? iteration == trips.getAsLong()
          : test instanceof IntArray more && more.first() == 0) {
        events.addAll(iterations);
        addLastTest(block, id, iteration, once, events);
        return state;
      }
      Object next = iterate(loop, id, 1, arguments, once);
      if (trips.isEmpty() && Objects.equals(next, state)) {
        if (guide.isTimed()) {
          break;
        }
        events.addAll(iterations);
        events.add(new Event.Repeat(block, id, iteration, 1, 0, once));
        events.add(new Event.Endless(block, id, context.guesses()));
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
            new Event.Repeat(
                block, id, last.firstIteration(), last.count() + 1 + skipped, 0, last.body()));
      } else {
        budget -= 8L * once.size();
        iterations.add(new Event.Repeat(block, id, iteration, 1, 0, once));
      }
    }
    executions.clear();
    executions.putAll(executionsBefore);
    guessLoop(block, id, initial, events);
    return null;
  }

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

  private void repeat(Block block, int id, long trips, List<Event> events) {
    var loop = (Step.Loop) block.step(id);
    var test = new ArrayList<Event>();
    iterate(loop, id, 0, List.of(), test);
    if (trips > 0) {
      var once = new ArrayList<>(test);
      iterate(loop, id, 1, List.of(), once);
      events.add(new Event.Repeat(block, id, 0, trips, 0, once));
    }
    addLastTest(block, id, trips, test, events);
  }

  /** Runs a loop's condition (0) or body (1), into events that will lie in a repeat. */
  private @Nullable Object iterate(
      Step.Loop loop, int id, int callee, List<@Nullable Object> arguments, List<Event> events) {
    return enter(
        context.along(context.route().around(id, callee)),
        loop.blocks().get(callee),
        arguments,
        events);
  }

  private void addLastTest(
      Block block, int id, long iteration, List<Event> test, List<Event> events) {
    if (!guide.isTimed() && !test.isEmpty()) {
      events.add(new Event.Repeat(block, id, iteration, 1, 0, test));
    }
  }

  /** Two iterations show whether each stands alone, and so whether any number can. */
  private void guessLoop(Block block, int id, @Nullable Object initial, List<Event> events) {
    var loop = (Step.Loop) block.step(id);
    if (guide.isTimed()) {
      repeat(block, id, loop.assumedTrips(), events);
      return;
    }
    if (!guide.isFollowed(loop)) {
      return;
    }
    List<@Nullable Object> arguments =
        Collections.singletonList(invariantPart(initial, loop.body().computation()));
    // The condition runs once more than the body.
    enter(context.along(context.route().into(id, 0)), loop.condition(), arguments, events);
    for (int sample = 1;
        sample <= (context.guesses().size() < MOST_NESTED_SAMPLES ? 2 : 1);
        sample++) {
      Context sampled = context.under(guess(block, id, sample));
      enter(sampled.along(sampled.route().into(id, 1)), loop.body(), arguments, events);
      enter(sampled.along(sampled.route().into(id, 0)), loop.condition(), arguments, events);
    }
  }

  /** A loop's state with only the elements that its body hands on untouched. */
  private static @Nullable Object invariantPart(@Nullable Object state, Computation body) {
    if (!(state instanceof List<?> elements) || body.root().opcode() != Opcode.TUPLE) {
      return null;
    }
    @Nullable Object[] kept = new Object[elements.size()];
    for (int i = 0; i < kept.length; i++) {
      int id = body.operandId(body.rootId(), i);
      Instruction element = body.instruction(id);
      boolean untouched =
          element.opcode() == Opcode.GET_TUPLE_ELEMENT
              && body.operandId(id, 0) == body.parameterId(0)
              && Keys.INDEX.of(element) == i;
      kept[i] = untouched ? elements.get(i) : null;
    }
    return Arrays.asList(kept);
  }

  private Guess guess(Block block, int id, int choice) {
    Fact decider =
        guide
            .decider(block.step(id).instruction())
            .orElseGet(() -> new Fact(Agreement.by(guide.plan.grid().deviceCount(), _ -> 0), ""));
    return new Guess(block, id, decider, context.route().into(id, choice));
  }
}
