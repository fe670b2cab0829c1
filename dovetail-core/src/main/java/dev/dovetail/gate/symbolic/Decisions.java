package dev.dovetail.gate.symbolic;

import static java.util.Objects.requireNonNull;

import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.plan.LoopLengths;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Conditionals and loops on symbols. */
final class Decisions {

  private final Reading reading;
  private final SymbolicRun run;
  private final Terms terms;
  private final Store store;
  private final Map<Activation, BitSet> invariantsByBody = new HashMap<>();
  private final SequencedMap<Object, String> uncountedLoops = new LinkedHashMap<>();

  /** The decisions of data that have led to the instruction that is running. */
  private final List<Object> path = new ArrayList<>();

  private int depth;

  Decisions(Reading reading, SymbolicRun run) {
    this.reading = reading;
    this.run = run;
    terms = run.terms;
    store = run.store;
  }

  /** The loops that may never end, each with the decisions that lead to it. */
  SequencedMap<Object, String> uncountedLoops() {
    return uncountedLoops;
  }

  void branch(Activation here, int id) {
    List<Activation> branches = here.calleesOf(id);
    int selector =
        run.accesses.read(here, here.leaves.ofOperand(id, 0), here.computation.instruction(id))[0];
    int[] taken =
        terms.meaningOf(selector) instanceof Symbol.Known(ElementType type, IntArray value)
            ? new int[] {ControlFlow.branchTaken(type, value.first(), branches.size())}
            : Permutations.identity(branches.size());
    var results = new ArrayList<int[]>();
    var writes = new ArrayList<Map<Integer, Integer>>();
    for (int branch : taken) {
      writes.add(
          store.trial(() -> {
            int known = path.size();
            path.addAll(taken.length > 1 ? List.of(selector, branch) : List.of());
            run.call(here, here.leaves.ofOperand(id, branch + 1), branches.get(branch));
            path.subList(known, path.size()).clear();
            results.add(run.results(branches.get(branch)));
          }));
    }
    for (int buffer : writes.stream().flatMap(each -> each.keySet().stream()).distinct().toList()) {
      int before = store.get(buffer);
      store.set(
          buffer,
          choice(selector, writes.stream().mapToInt(each -> each.getOrDefault(buffer, before))));
    }
    int[] leaves = here.leaves.of(id);
    run.accesses.accept(
        here,
        leaves,
        IntStream.range(0, leaves.length)
            .map(leaf -> choice(selector, results.stream().mapToInt(each -> each[leaf])))
            .toArray());
  }

  private int choice(int selector, IntStream outcomes) {
    int[] operands = IntStream.concat(outcomes, IntStream.of(selector)).toArray();
    return IntStream.range(0, operands.length - 1).allMatch(i -> operands[i] == operands[0])
        ? operands[0]
        : terms.of(Symbol.Mark.CHOICE, operands);
  }

  /** Follows a loop for as long as constants decide it, and takes the rest as one term. */
  void loop(Activation here, int id) {
    Instruction loop = here.computation.instruction(id);
    LoopAnnotations noted = LoopAnnotations.of(loop);
    var iterating = new Iterating(here.calleesOf(id).getFirst(), here.calleesOf(id).getLast());
    int[] state = run.accesses.read(here, here.leaves.ofOperands(id), loop);
    long iteration = 0;
    boolean follows = reading.follows(loop) && noted.tripCount().orElse(0) <= LoopLengths.MAX_TRIPS;
    for (; follows && iteration <= LoopLengths.MAX_TRIPS; iteration++) {
      int[] tested = state;
      long number = iteration;
      Map<Integer, Integer> written = store.trial(() -> iterating.test(tested, number));
      if (!(terms.meaningOf(iterating.goesOn) instanceof Symbol.Known known)) {
        break;
      }
      written.forEach(store::set);
      boolean ends = known.value().first() == 0;
      requireTrue(noted, here, id, iterating.body, state, iteration, ends);
      if (ends) {
        run.accesses.accept(here, here.leaves.of(id), iterating.stateAfterTest);
        return;
      }
      state = iterating.advance(iteration);
    }
    run.accesses.accept(here, here.leaves.of(id), summarize(loop, iterating, state, iteration));
  }

  /** A GPU runs a loop by its annotations, and XLA does not check them. */
  private void requireTrue(
      LoopAnnotations noted,
      Activation here,
      int id,
      Activation body,
      int[] state,
      long iteration,
      boolean ends) {
    Instruction loop = here.computation.instruction(id);
    if (noted.tripCount().isPresent() && ends != (iteration == noted.tripCount().getAsLong())) {
      throw new Unprovable("the known_trip_count of " + loop + " is not what its condition gives");
    }
    claims(noted)
        .forEach((index, values) -> {
          int[] leaves = element(body, index);
          if (leaves.length != 1
              || !(terms.meaningOf(state[leaves[0]]) instanceof Symbol.Known known)
              || known.value().first() != values.first() + values.stride() * iteration) {
            throw new Unprovable(
                "element " + index + " of " + loop + " does not count as its annotation says");
          }
        });
  }

  /** How the elements of a loop's state are said to advance, by their indices. */
  private static Map<Integer, LoopAnnotations.Progression> claims(LoopAnnotations noted) {
    var claims = new TreeMap<>(noted.variables());
    noted
        .counterIndex()
        .ifPresent(index -> noted.counter().ifPresent(values -> claims.put(index, values)));
    return claims;
  }

  /** The positions in the state of one element's arrays; none if there is no such element. */
  private static int[] element(Activation body, int index) {
    int parameter = body.computation.parameterId(0);
    return body.computation.instruction(parameter).shape()
                instanceof TupleShape(List<Shape> elements)
            && index >= 0
            && index < elements.size()
        ? IntStream.of(body.leaves.ofElement(parameter, index))
            .map(leaf -> leaf - body.leaves.first(parameter))
            .toArray()
        : new int[0];
  }

  /** One iteration on symbols stands for all. What it leaves alone is no part of the loop. */
  private int[] summarize(Instruction loop, Iterating iterating, int[] first, long firstIteration) {
    LoopAnnotations noted = LoopAnnotations.of(loop);
    BitSet invariant = new BitSet();
    if (reading.inDetail()) {
      if (!invariantsByBody.containsKey(iterating.body)) {
        Set<Object> earlier = Set.copyOf(uncountedLoops.keySet());
        invariantsByBody.put(iterating.body, anyIteration(iterating, first, invariant).unchanged());
        uncountedLoops.keySet().retainAll(earlier);
      }
      invariant = invariantsByBody.get(iterating.body);
    }
    Induction induction = anyIteration(iterating, first, invariant);
    var operands = new IntList();
    operands.add(iterating.goesOn);
    for (int leaf = invariant.nextClearBit(0);
        leaf < first.length;
        leaf = invariant.nextClearBit(leaf + 1)) {
      operands.add(first[leaf]);
      operands.add(induction.afterTest[leaf]);
      operands.add(induction.next[leaf]);
    }
    List<Integer> histories =
        IntStream.range(0, History.COUNT)
            .filter(induction.changedBuffers::containsKey)
            .boxed()
            .toList();
    for (int history : histories) {
      operands.add(terms.of(new Symbol.Part(history), store.get(history)));
      operands.add(induction.historiesAfterTest[history]);
      operands.add(requireNonNull(induction.changedBuffers.get(history)));
    }
    claims(noted)
        .forEach((index, values) ->
            operands.add(
                terms.of(
                    values,
                    Expressions.select(induction.symbols, element(iterating.body, index)))));
    int whole =
        terms.of(
            new Symbol.Repetition(
                firstIteration, noted.tripCount(), first.length - invariant.cardinality()),
            operands.toArray());
    if (noted.tripCount().isEmpty()) {
      uncountedLoops.putIfAbsent(List.of(whole, List.copyOf(path)), loop + " may never end");
    }
    // Each symbol of the state comes to stand for its last value.
    BitSet unchanged = induction.unchanged();
    induction
        .changedBuffers
        .keySet()
        .forEach(buffer ->
            store.set(
                buffer,
                terms.of(
                    Symbol.Mark.LAST,
                    whole,
                    requireNonNull(induction.symbolsByBuffer.get(buffer)))));
    return IntStream.range(0, first.length)
        .map(leaf ->
            unchanged.get(leaf)
                ? first[leaf]
                : terms.of(Symbol.Mark.LAST, whole, induction.symbols[leaf]))
        .toArray();
  }

  /** What one iteration makes of symbols for the state, and for the buffers that outlive it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never leaves this class.
  private record Induction(
      int[] symbols,
      int[] afterTest,
      int[] next,
      int[] historiesAfterTest,
      Map<Integer, Integer> symbolsByBuffer,
      Map<Integer, Integer> changedBuffers) {
    BitSet unchanged() {
      var same = new BitSet();
      IntStream.range(0, next.length)
          .filter(leaf -> next[leaf] == symbols[leaf] && afterTest[leaf] == symbols[leaf])
          .forEach(same::set);
      return same;
    }
  }

  private Induction anyIteration(Iterating iterating, int[] first, BitSet invariant) {
    int[] parameters = iterating.body.leaves.ofParameters();
    int[] symbols = first.clone();
    var symbolsByBuffer = new LinkedHashMap<Integer, Integer>();
    for (int history = 0; history < History.COUNT; history++) {
      symbolsByBuffer.put(history, terms.of(new Symbol.State(depth, -1 - history)));
    }
    for (int leaf = 0, number = 0; leaf < first.length; leaf++) {
      if (!invariant.get(leaf)) {
        symbols[leaf] = terms.of(new Symbol.State(depth, number++));
        symbolsByBuffer.putIfAbsent(iterating.body.buffers[parameters[leaf]], symbols[leaf]);
      }
    }
    int[] histories = new int[History.COUNT];
    int[] next = new int[first.length];
    var iteration = new Symbol.Iteration(depth++);
    Map<Integer, Integer> written =
        store.trial(() -> {
          symbolsByBuffer.forEach(store::set);
          iterating.test(symbols, iteration);
          Arrays.setAll(histories, store::get);
          path.add(iteration);
          System.arraycopy(iterating.advance(iteration), 0, next, 0, next.length);
          path.removeLast();
        });
    depth--;
    written
        .entrySet()
        .removeIf(entry ->
            entry
                .getValue()
                .equals(symbolsByBuffer.getOrDefault(entry.getKey(), entry.getValue())));
    var induction =
        new Induction(symbols, iterating.stateAfterTest, next, histories, symbolsByBuffer, written);
    BitSet unchanged = induction.unchanged();
    if (!invariant.stream().allMatch(unchanged::get)) {
      throw new Unprovable(
          iterating.body.computation + " overwrites a part of its state that it hands on");
    }
    return induction;
  }

  /** Runs a loop's condition and body in turn. */
  private final class Iterating {
    private final Activation condition;
    final Activation body;
    int goesOn;
    int[] stateAfterTest = {};

    Iterating(Activation condition, Activation body) {
      this.condition = condition;
      this.body = body;
    }

    void test(int[] state, Object iteration) {
      int[] parameters = condition.leaves.ofParameters();
      run.accesses.accept(condition, parameters, state);
      run.expressions.offsets().during(iteration, () -> run.run(condition));
      goesOn = run.results(condition)[0];
      stateAfterTest = run.accesses.read(condition, parameters, condition.computation);
    }

    int[] advance(Object iteration) {
      run.accesses.accept(body, body.leaves.ofParameters(), stateAfterTest);
      run.expressions.offsets().during(iteration, () -> run.run(body));
      return run.results(body);
    }
  }
}
