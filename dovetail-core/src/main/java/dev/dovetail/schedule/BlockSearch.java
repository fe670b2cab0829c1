package dev.dovetail.schedule;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Footprint;
import dev.dovetail.memory.Frame;
import dev.dovetail.memory.LowMemoryOrder;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The search for one block's order, carried from round to round as the memory cap changes. */
final class BlockSearch {
  /** Fixed, so that the result does not depend on the machine. */
  private static final int WORKERS = 2;

  /** Below this size every candidate is issued and timed exactly, with the rules of its streams. */
  private static final int EXACT_BELOW_ACTIVITIES = 32;

  /** Every construction is tried on a small block, and at normal effort once on a large one. */
  private static final int SMALL_ACTIVITIES = 2_000;

  private static final int LARGE_ACTIVITIES = 200_000;
  private static final int[] WINDOW_ACTIVITIES = {96, 192, 48, 384};

  private final ActivityGraph graph;
  private final IssueRules rules;
  private final Plan plan;
  private final Prices prices;
  private final Predicate<int[]> isLegal;
  private final SplittableRandom random;
  private final List<int[]> earlierLists = new ArrayList<>();
  private Footprint footprint;
  private int[] leanList;
  private int[] order;
  private double micros;
  private long peakBytes;
  private long lastCapBytes = -1;
  private int sweeps;
  private @Nullable Lengths lengths;

  private BlockSearch(
      ActivityGraph graph,
      Footprint footprint,
      IssueRules rules,
      Plan plan,
      Prices prices,
      Predicate<int[]> isLegal) {
    this.plan = plan;
    this.prices = prices;
    this.graph = graph;
    this.footprint = footprint;
    this.rules = rules;
    this.isLegal = isLegal;
    random = new SplittableRandom(graph.size());
    leanList = Permutations.identity(graph.size());
    order = Permutations.identity(graph.block.size());
  }

  /** A search for each block of a plan. */
  static List<BlockSearch> ofEach(OrderRules rules, Prices prices, Dataflow flow) {
    Plan plan = rules.plan();
    var frames = new HashMap<Computation, Frame>();
    flow.frames().forEach(frame -> frames.putIfAbsent(frame.computation(), frame));
    var searches = new ArrayList<BlockSearch>();
    for (Block block : plan.blocks()) {
      var graph =
          new ActivityGraph(
              block,
              rules.dependencies(block),
              new Machines(plan.streams(), block, prices),
              _ -> false);
      Footprint footprint =
          Footprint.of(
              flow,
              requireNonNull(frames.get(block.computation())),
              graph::activityOf,
              graph.size());
      searches.add(
          new BlockSearch(
              graph,
              footprint,
              new IssueRules(graph, footprint, plan.streams(), rules.maxInFlight()),
              plan,
              prices,
              order -> rules.faultIn(block, order).isEmpty()));
    }
    return searches;
  }

  ActivityGraph graph() {
    return graph;
  }

  Footprint footprint() {
    return footprint;
  }

  /** Sets what each loop or call needs while it runs. */
  void setWorkingBytes(long[] bytesByActivity) {
    footprint = footprint.withWorkingBytes(bytesByActivity);
  }

  /** Finds, keeps and returns the list that needs the least memory. */
  int[] findLeanList() {
    leanList = LowMemoryOrder.of(graph.predecessors, graph.successors, footprint);
    return leanList;
  }

  /** The last round's order. */
  int[] order() {
    return order;
  }

  double micros() {
    return micros;
  }

  long peakBytes() {
    return peakBytes;
  }

  int[] leanOrder() {
    return inSequence(leanList);
  }

  /** Whether the block's own order already does what its author asked. */
  boolean givenObeysRequests() {
    return unmetRequest().isEmpty();
  }

  Optional<String> unmetRequest() {
    return rules.unmetAsWritten();
  }

  /** The block's own order, changed only as far as the rules demand. */
  int[] givenOrder() {
    int[] repaired =
        givenObeysRequests()
            ? Overtaking.repaired(graph, Permutations.identity(graph.block.size()))
            : new int[0];
    return repaired.length > 0 && isLegal.test(repaired)
        ? repaired
        : inSequence(Permutations.identity(graph.size()));
  }

  private int[] inSequence(int[] list) {
    var problem = Problem.of(graph, new double[graph.size()], footprint, Long.MAX_VALUE);
    long[] starts =
        Arrays.stream(Permutations.inverse(list))
            .mapToLong(place -> place * problem.ticks[0])
            .toArray();
    return Issuer.order(graph, rules, new Timetable(problem, starts, 0, 0));
  }

  /** The block's lengths, given the times of the blocks that it runs. */
  Lengths lengths(ToDoubleFunction<Block> calleeMicros) {
    double[] thunkMicros = prices.thunkMicros(graph.block, calleeMicros);
    if (lengths == null || !Arrays.equals(lengths.thunkMicros(), thunkMicros)) {
      lengths = new Lengths(plan, prices, graph.block, thunkMicros);
    }
    return lengths;
  }

  /** Runs one round under a cap, spending about so much work in each worker. */
  void search(Lengths lengths, long capBytes, boolean thorough, long work) {
    double[] thunkMicros = lengths.thunkMicros();
    Problem problem = lengths.problem(graph, footprint, capBytes);
    var exact = new ExactBest(thunkMicros);
    Timetable best =
        start(
            problem,
            graph.size()
                < (thorough && earlierLists.isEmpty() ? LARGE_ACTIVITIES : SMALL_ACTIVITIES),
            exact);
    long target = lengths.boundTicks(problem);
    if (work > 0
        && (best.makespan > target
            || best.overflowBytes > 0
            || exact.micros > lengths.boundMicros() * Scheduler.CLOSE_ENOUGH)) {
      int[] from = best.byStart();
      int sweep = sweeps++;
      List<SplittableRandom> seeds = Stream.generate(random::split).limit(WORKERS).toList();
      List<ExactBest> found =
          Stream.generate(() -> new ExactBest(thunkMicros)).limit(WORKERS).toList();
      for (Timetable result :
          IntStream.range(0, WORKERS)
              .parallel()
              .mapToObj(worker ->
                  improve(
                      problem,
                      from,
                      sweep + worker,
                      work,
                      target,
                      seeds.get(worker),
                      found.get(worker)))
              .toList()) {
        best = best.isBetterThan(result) ? best : result;
      }
      found.forEach(exact::merge);
    }
    exact.offer(best);
    earlierLists.add(best.byStart());
    lastCapBytes = capBytes;
    order = exact.order.length > 0 ? exact.order : givenOrder();
    micros =
        exact.order.length > 0
            ? exact.micros
            : BlockTimes.micros(plan, prices, graph.block, order, thunkMicros);
    peakBytes = footprint.peakBytes(graph.activitiesIn(order));
  }

  /**
   * The order that a list of activities comes to, if that keeps the rules; else {@link
   * #givenOrder}.
   */
  int[] legalOrder(int[] list) {
    int[] issued = inSequence(list);
    return isLegal.test(issued) ? issued : givenOrder();
  }

  /** The last round's timetable or, if the cap has a say, the best of several constructions. */
  private Timetable start(Problem problem, boolean thorough, ExactBest exact) {
    var recipes = new ArrayList<Function<Improver, Timetable>>();
    if (!earlierLists.isEmpty()) {
      Timetable last = new Improver(problem).place(earlierLists.getLast());
      if (last.overflowBytes == 0
          && (problem.capBytes == lastCapBytes
              || peakBytes < Math.min(lastCapBytes, problem.capBytes) / 10 * 9)) {
        return last;
      }
    }
    for (int[] earlier : earlierLists.reversed().stream().limit(2).toList()) {
      recipes.add(improver -> improver.place(earlier));
      recipes.add(
          improver -> improver.place(new Dispatcher(problem, earlier, leanList).inSequence()));
    }
    for (StartingLists.Recipe recipe : StartingLists.recipes(thorough)) {
      recipes.add(improver -> improver.place(recipe.list(problem, leanList)));
      recipes.add(improver ->
          improver.placeBackward(
              recipe.list(improver.reversedProblem(), Permutations.reversed(leanList))));
    }
    List<Timetable> results =
        recipes.parallelStream()
            .map(recipe -> {
              var improver = new Improver(problem);
              return improver.settle(recipe.apply(improver), thorough ? 4 : 1);
            })
            .toList();
    if (graph.size() < EXACT_BELOW_ACTIVITIES || rules.areTight()) {
      results.forEach(exact::offer);
    }
    return results.stream().reduce((a, b) -> b.isBetterThan(a) ? b : a).orElseThrow();
  }

  private Timetable improve(
      Problem problem,
      int[] from,
      int sweep,
      long work,
      long target,
      SplittableRandom seeds,
      ExactBest exact) {
    var improver = new Improver(problem);
    Timetable current = improver.place(from);
    if (graph.size() < EXACT_BELOW_ACTIVITIES) {
      return improver.search(
          current, work / 8, 0, seeds, timetable -> exact.offer(improver.asForward(timetable)));
    }
    int window = WINDOW_ACTIVITIES[sweep % WINDOW_ACTIVITIES.length];
    if (2 * window > graph.size()) {
      return improver.search(current, work, target, seeds, _ -> {});
    }
    Timetable late = improver.bounce(current).mirrored(improver.problem());
    current = improver.place(new WindowSweep(late).sweep(window, work / 2, seeds));
    late = current.mirrored(improver.reversedProblem());
    return improver.settle(
        improver.placeBackward(new WindowSweep(late).sweep(window, work / 2, seeds)), 4);
  }

  /** The best legal order seen, by its exact time. */
  private final class ExactBest {
    private final double[] thunkMicros;
    private int[] order = {};
    private long overflowBytes = Long.MAX_VALUE;
    private double micros;

    ExactBest(double[] thunkMicros) {
      this.thunkMicros = thunkMicros;
    }

    void offer(Timetable timetable) {
      int[] issued = Issuer.order(graph, rules, timetable);
      offer(
          issued,
          timetable.overflowBytes,
          BlockTimes.micros(plan, prices, graph.block, issued, thunkMicros));
    }

    void merge(ExactBest other) {
      offer(other.order, other.overflowBytes, other.micros);
    }

    private void offer(int[] issued, long overflow, double time) {
      if (issued.length > 0
          && (overflow < overflowBytes || (overflow == overflowBytes && time < micros))
          && isLegal.test(issued)) {
        order = issued;
        overflowBytes = overflow;
        micros = time;
      }
    }
  }
}
