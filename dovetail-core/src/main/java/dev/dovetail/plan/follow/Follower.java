package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Follows one device through a plan, evaluating what constants, ids and counters decide. */
final class Follower {
  /** The instructions and events that may be spent on all devices. Past it, loops are guessed. */
  static final long BUDGET = 60_000_000;

  /** Two sample iterations of each loop in a deeper nest would be too many. */
  private static final int MOST_NESTED_SAMPLES = 4;

  /** What an event costs, in instructions, if it stays in an itinerary. */
  private static final int KEPT_EVENT_COST = 8;

  final Executions executions = new Executions();
  private final Guide guide;
  private final int device;
  private int loopDepth;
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

  boolean hasBudget() {
    return budget > 0;
  }

  void chargeForKeeping(List<Event> events) {
    budget -= (long) KEPT_EVENT_COST * events.size();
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
      if (block != null && !block.thunk(id).callees().isEmpty()) {
        values[id] =
            excerpt.holding(
                id, controlFlow(block, id, excerpt, excerpt.inputs(id, values), events));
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
                  excerpt.holding(
                      id,
                      run(
                          guide.plan.module().callees(instruction).getFirst(),
                          excerpt.inputs(id, values),
                          new ArrayList<>()));
              default -> excerpt.evaluate(id, values, arguments);
            };
      }
    }
    return values[computation.rootId()];
  }

  private @Nullable Object controlFlow(
      Block block, int id, Excerpt excerpt, List<@Nullable Object> operands, List<Event> events) {
    Thunk thunk = block.thunk(id);
    boolean isFollowed = excerpt.followed.get(id);
    boolean isEvaluated = excerpt.evaluated.get(id);
    boolean isAsync = thunk instanceof Thunk.Start;
    if (guide.isTimed() && !isAsync) {
      events.add(isFollowed ? new Event.Enter(block, id) : new Event.Run(block, id));
    }
    List<Event> inner = isFollowed && !isAsync ? events : new ArrayList<>();
    Object result = null;
    if (isFollowed || isEvaluated) {
      result =
          switch (thunk.instruction().opcode()) {
            case WHILE -> loop(block, id, operands.getFirst(), isEvaluated, inner);
            case CONDITIONAL -> branch(block, id, operands, inner);
            default ->
                enter(
                    context.along(context.route().into(id, 0)),
                    thunk.callees().getFirst(),
                    operands,
                    inner);
          };
    }
    for (Event event : guide.launches(block).at(id)) {
      emit(
          isFollowed && event instanceof Event.Issue call
              ? new Event.Spawn(call.in(context), inner, guide.decides(thunk.callees().getFirst()))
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
                  issue.operation(),
                  issue.stream(),
                  executions.next(issue.operation(), !context.guesses().isEmpty()),
                  context);
          case Event.AwaitCarried await ->
              new Event.AwaitCarried(await.block(), await.id(), context.guesses());
          default -> event;
        });
  }

  private @Nullable Object branch(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    Thunk thunk = block.thunk(id);
    List<Block> branches = thunk.blocks();
    // Nothing is decided here, and a lone branch would pass for alike whatever it holds.
    if (branches.size() == 1) {
      return take(thunk, id, 0, operands, events);
    }
    Object choice =
        operands.getFirst() instanceof Drift drift ? drift.settled() : operands.getFirst();
    if (choice instanceof IntArray selector && !guide.dependsOnData(thunk.instruction())) {
      return take(
          thunk,
          id,
          ControlFlow.branchTaken(selector.shape().type(), selector.first(), branches.size()),
          operands,
          events);
    }
    if (guide.isTimed()) {
      int slowest =
          IntStream.range(0, branches.size())
              .boxed()
              .max(
                  Comparator.comparingDouble(
                      i -> guide.branchMicros.applyAsDouble(branches.get(i))))
              .orElseThrow();
      take(thunk, id, slowest, operands, events);
    } else if (guide.isFollowed(thunk)) {
      guessBranches(block, id, operands, events);
    }
    return null;
  }

  private @Nullable Object take(
      Thunk conditional, int id, int branch, List<@Nullable Object> operands, List<Event> events) {
    return enter(
        context.along(context.route().into(id, branch)),
        conditional.blocks().get(branch),
        operands.subList(branch + 1, branch + 2),
        events);
  }

  private void guessBranches(
      Block block, int id, List<@Nullable Object> operands, List<Event> events) {
    List<Block> branches = block.thunk(id).blocks();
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
    var loop = (Thunk.Loop) block.thunk(id);
    OptionalLong trips = guide.trustedTrips(loop);
    if (trips.isPresent() && !resultIsNeeded && loop.blocks().stream().noneMatch(guide::varies)) {
      repeat(block, id, trips.getAsLong(), events);
      return null;
    }
    Map<Operation, Long> before = executions.saved();
    var iterations = new Iterations(this, block, id, trips, loopDepth++, initial);
    Iterations.Exit exit =
        guide.dependsOnData(loop.instruction()) ? Iterations.Exit.UNKNOWN : iterations.run();
    // Where the condition cannot be held against a stated count, the count stands.
    if (exit == Iterations.Exit.UNKNOWN && trips.isEmpty() && loop.tripCount().isPresent()) {
      iterations = new Iterations(this, block, id, loop.tripCount(), loopDepth - 1, initial);
      exit = iterations.run();
    }
    loopDepth--;
    if (guide.purpose == Guide.Purpose.LOOPS) {
      guide.loopFaults.note(block, id, device, context, exit, iterations.count());
    }
    if (exit == Iterations.Exit.UNKNOWN || (exit == Iterations.Exit.NEVER && guide.isTimed())) {
      executions.restore(before);
      guessLoop(block, id, initial, events);
      return null;
    }
    events.addAll(iterations.events());
    if (exit == Iterations.Exit.NEVER) {
      events.add(new Event.Endless(block, id, context.guesses()));
      return null;
    }
    return iterations.state();
  }

  private void repeat(Block block, int id, long trips, List<Event> events) {
    var test = new ArrayList<Event>();
    test(block, id, null, test);
    if (trips > 0) {
      var once = new ArrayList<>(test);
      body(block, id, null, once);
      events.add(new Event.Repeat(block, id, 0, trips, 0, once));
    }
    lastTest(block, id, trips, test).ifPresent(events::add);
  }

  /** Runs a loop's condition, into events that will lie in a repeat. */
  @Nullable Object test(Block block, int id, @Nullable Object state, List<Event> events) {
    return enter(
        context.along(context.route().around(id, 0)),
        block.thunk(id).blocks().getFirst(),
        Collections.singletonList(state),
        events);
  }

  /** Runs a loop's body, likewise. */
  @Nullable Object body(Block block, int id, @Nullable Object state, List<Event> events) {
    return enter(
        context.along(context.route().around(id, 1)),
        block.thunk(id).blocks().getLast(),
        Collections.singletonList(state),
        events);
  }

  /** The test that ends a loop counts only for what it communicates. */
  Optional<Event.Repeat> lastTest(Block block, int id, long iteration, List<Event> test) {
    return guide.isTimed() || test.isEmpty()
        ? Optional.empty()
        : Optional.of(new Event.Repeat(block, id, iteration, 1, 0, test));
  }

  /** Two iterations show whether each stands alone, and so whether any number can. */
  private void guessLoop(Block block, int id, @Nullable Object initial, List<Event> events) {
    var loop = (Thunk.Loop) block.thunk(id);
    if (guide.isTimed()) {
      repeat(block, id, loop.assumedTrips(), events);
      return;
    }
    if (!guide.isFollowed(loop)) {
      return;
    }
    List<@Nullable Object> arguments =
        Collections.singletonList(
            States.invariantPart(initial, Loop.of(guide.plan.module(), block.computation(), id)));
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

  private Guess guess(Block block, int id, int choice) {
    Fact decider =
        guide
            .decider(block.thunk(id).instruction())
            .orElseGet(() -> new Fact(Agreement.by(guide.plan.grid().deviceCount(), _ -> 0), ""));
    return new Guess(block, id, decider, context.route().into(id, choice));
  }
}
