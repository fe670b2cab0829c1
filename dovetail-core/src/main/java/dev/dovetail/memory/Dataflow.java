package dev.dovetail.memory;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.shape.ShapeMatch;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import dev.dovetail.util.UnionFind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The arrays of a module, and the buffers that they must share. It holds for every order.
 *
 * <p>A <i>value</i> is one array, written once. Tuples, bitcasts and a loop's untouched state only
 * pass values on. A <i>chain</i> is a value and those that overwrite it in place within one frame.
 * A <i>buffer</i> is all the values that have one address, across loops, branches and donations.
 * Chains and buffers are named by their first value.
 */
public final class Dataflow {
  /** The most instructions that a module may have once each call has its own copy of the callee. */
  public static final int MAX_NODES = 20_000_000;

  private static final int[] NONE = {};

  /** The values that an async call has to itself. */
  private record Scratch(int firstValue, int count, int keptCount) {
    int[] all() {
      return IntStream.range(firstValue, firstValue + count).toArray();
    }

    /** Those that live until the done. The others live only at the start. */
    int[] kept() {
      return Arrays.copyOf(all(), keptCount);
    }
  }

  private final HloModule module;
  private final boolean inPlace;
  private final List<Frame> frames = new ArrayList<>();
  private final Map<Integer, List<Frame>> calleesByNode = new HashMap<>();
  private final int[] frameOfNode;
  private final Instruction[] instructions;
  private final int[][] leaves;
  private final IntList definers = new IntList();
  private final List<ArrayShape> shapes = new ArrayList<>();
  private final UnionFind sameValue = new UnionFind(0);
  private final UnionFind chains = new UnionFind(0);
  private final UnionFind buffers = new UnionFind(0);
  private final int[] bufferOf;
  private final int[] chainOf;
  private final long[] bytes;
  private final Adjacency keepers;
  private final BitSet donated = new BitSet();
  private final Map<String, AsyncCall> asyncCalls;
  private final Map<Integer, int[]> overwrittenWithin = new HashMap<>();
  private final Map<Integer, Scratch> scratchOfNode = new HashMap<>();
  private final Map<Integer, Integer> calleeValues = new HashMap<>();
  private final Set<Long> overwrittenInFrame = new HashSet<>();
  private boolean overwritesTwice;
  private int nodeCount;

  public Dataflow(HloModule module) {
    this(
        module,
        module.entry(),
        Stage.updatesInPlace(module) ? Alias.donations(module) : List.of(),
        new HashMap<>());
  }

  private Dataflow(
      HloModule module,
      Computation root,
      List<Alias> donations,
      Map<String, AsyncCall> asyncCalls) {
    this.module = module;
    this.asyncCalls = asyncCalls;
    this.inPlace = Stage.updatesInPlace(module);
    leaves = new int[expandedSize(module, root)][];
    frameOfNode = new int[leaves.length];
    instructions = new Instruction[leaves.length];
    Frame entry = expand(root, -1, -1, null);
    for (Alias donation : donations) {
      int parameter =
          leaves[entry.computation().parameterId(donation.input())][donation.inputLeaf()];
      buffers.union(parameter, result(entry)[donation.resultLeaf()]);
      donated.set(parameter);
    }
    for (int node = 0; node < leaves.length; node++) {
      int[] values = leaves[node];
      Arrays.setAll(values, i -> sameValue.find(values[i]));
    }
    bufferOf = IntStream.range(0, valueCount()).map(buffers::find).toArray();
    chainOf = IntStream.range(0, valueCount()).map(chains::find).toArray();
    bytes = shapes.stream().mapToLong(ArrayShape::byteSize).toArray();
    keepers = findKeepers();
  }

  public HloModule module() {
    return module;
  }

  /** Whether two updates in place take the same value, as where XLA has rematerialized one. */
  public boolean overwritesTwice() {
    return overwritesTwice;
  }

  public List<Frame> frames() {
    return frames;
  }

  /** The frames that a node calls, in the order in which they run. */
  public List<Frame> callees(int node) {
    return instruction(node).opcode().isControlFlow()
        ? calleesByNode.getOrDefault(node, List.of())
        : List.of();
  }

  public int nodeCount() {
    return leaves.length;
  }

  public Frame frameOf(int node) {
    return frames.get(frameOfNode[node]);
  }

  public Instruction instruction(int node) {
    return instructions[node];
  }

  /** The value in each array of a node's result. Not to be changed. */
  public int[] values(int node) {
    return leaves[node];
  }

  /** A node's values, and the scratch memory of an async call that it launches. */
  int[] valuesAndScratch(int node) {
    Scratch scratch = scratchOfNode.isEmpty() ? null : scratchOfNode.get(node);
    return scratch == null ? leaves[node] : concat(leaves[node], scratch.all());
  }

  /** The computations that async calls run. Their order is summed up in their scratch memory. */
  List<Computation> asyncComputations() {
    return asyncCalls.values().stream().flatMap(call -> call.computations().stream()).toList();
  }

  /** The value of a callee that a call's own value merely renames; otherwise the value itself. */
  int returnedAs(int value) {
    Integer inner = calleeValues.isEmpty() ? null : calleeValues.get(value);
    return inner == null ? value : returnedAs(sameValue.find(inner));
  }

  /** The values that a frame returns. Not to be changed. */
  public int[] result(Frame frame) {
    return leaves[frame.node(frame.computation().rootId())];
  }

  public int valueCount() {
    return definers.size();
  }

  /** Whether an id names a value, rather than loop state that proved to be another value. */
  public boolean exists(int value) {
    return keepers.count(value) > 0;
  }

  public int definer(int value) {
    return definers.get(value);
  }

  public ArrayShape shape(int value) {
    return shapes.get(value);
  }

  public long bytes(int value) {
    return bytes[value];
  }

  public int buffer(int value) {
    return bufferOf[value];
  }

  public int chain(int value) {
    return chainOf[value];
  }

  /** For each value, the nodes that hold it or take it: it lives until the last of them. */
  public Adjacency keepers() {
    return keepers;
  }

  /** Whether a value is a parameter of the entry. */
  public boolean isArgument(int value) {
    return frameOfNode[definer(value)] == 0
        && instruction(definer(value)).opcode() == Opcode.PARAMETER;
  }

  public boolean isDonated(int value) {
    return donated.get(value);
  }

  /** Whether a node stores a value's contents, rather than naming what is already there. */
  public boolean isWrittenByDefiner(int value) {
    Opcode opcode = instruction(definer(value)).opcode();
    return opcode != Opcode.PARAMETER && opcode != Opcode.CONSTANT && !opcode.isControlFlow();
  }

  /**
   * The values into whose buffers a node stores: its own, and those that an async call overwrites.
   */
  public int[] writes(int node) {
    var written = new IntList();
    for (int value : leaves[node]) {
      if (definer(value) == node && isWrittenByDefiner(value)) {
        written.add(value);
      }
    }
    if (!overwrittenWithin.isEmpty()) {
      for (int value : overwrittenWithin.getOrDefault(node, NONE)) {
        written.add(sameValue.find(value));
      }
    }
    return written.toArray();
  }

  /** The values whose contents a node reads. A done reads whatever its start touches. */
  public int[] reads(int node) {
    Frame frame = frameOf(node);
    int id = node - frame.firstNode();
    return switch (instruction(node).opcode()) {
      case WHILE, CALL -> NONE;
      case CONDITIONAL -> operand(frame, id, 0);
      default -> Forwarding.of(instruction(node)).keepsBuffer() ? NONE : taken(frame, id);
    };
  }

  private int[] taken(Frame frame, int id) {
    Computation computation = frame.computation();
    int start =
        computation.instruction(id).opcode().isDone() ? AsyncOps.startOf(computation, id) : -1;
    return start < 0
        ? operands(frame, id)
        : concat(
            operands(frame, id), valuesOf(frame, AsyncOps.operandIds(module, computation, start)));
  }

  private Adjacency findKeepers() {
    var found = new Adjacency.Builder();
    for (int node = 0; node < leaves.length; node++) {
      for (int value : valuesAndScratch(node)) {
        found.add(value, node);
      }
      if (!scratchOfNode.isEmpty() && instruction(node).opcode() == Opcode.ASYNC_DONE) {
        keepScratch(node, found);
      }
      if (instruction(node).opcode() != Opcode.GET_TUPLE_ELEMENT) {
        Frame frame = frameOf(node);
        for (int value : taken(frame, node - frame.firstNode())) {
          found.add(value, node);
        }
      }
    }

    return found.build(valueCount());
  }

  private void keepScratch(int done, Adjacency.Builder found) {
    Frame frame = frameOf(done);
    for (int stage : AsyncOps.stages(frame.computation(), done - frame.firstNode())) {
      Scratch scratch = scratchOfNode.get(frame.node(stage));
      for (int value : scratch == null ? NONE : scratch.kept()) {
        found.add(value, done);
      }
    }
  }

  private static int expandedSize(HloModule module, Computation root) {
    var sizes = new HashMap<String, Long>();
    long size = 0;
    for (Computation computation : ControlFlow.computations(module, root)) {
      size = computation.size();
      for (Instruction instruction : computation.instructions()) {
        if (instruction.opcode().isControlFlow()) {
          size +=
              instruction.calledComputations().stream()
                  .mapToLong(name -> sizes.getOrDefault(name, 0L))
                  .sum();
        }
        if (size > MAX_NODES) {
          throw new InvalidInputException(
              instruction.position(),
              "with its calls expanded, "
                  + computation
                  + " has more instructions than the limit of "
                  + MAX_NODES);
        }
      }
      sizes.put(computation.name(), size);
    }
    return (int) size;
  }

  /** Follows one computation. Without arguments, its parameters are values of their own. */
  private Frame expand(
      Computation computation, int parent, int callerId, int @Nullable [][] arguments) {
    var frame = new Frame(frames.size(), computation, nodeCount, parent, callerId);
    frames.add(frame);
    nodeCount += computation.size();
    Arrays.fill(frameOfNode, frame.firstNode(), nodeCount, frame.index());
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      instructions[frame.node(id)] = instruction;
      leaves[frame.node(id)] =
          switch (instruction.opcode()) {
            case PARAMETER ->
                arguments == null ? define(frame, id) : arguments[instruction.parameterNumber()];
            case WHILE -> loop(frame, id);
            case CALL, CONDITIONAL -> call(frame, id);
            case ASYNC_UPDATE -> update(frame, id);
            default ->
                switch (Forwarding.of(instruction)) {
                  case TUPLE -> operands(frame, id);
                  case ELEMENT -> part(operand(frame, id, 0), Forwarding.element(computation, id));
                  case IDENTITY, SAME_BUFFER -> operand(frame, id, 0);
                  case NONE, SAME_VALUE, SAME_ELEMENTS ->
                      instruction.opcode().isDone()
                          ? done(frame, id)
                          : handsOnStart(computation, id)
                              ? operand(frame, id, 0)
                              : compute(frame, id);
                };
          };
    }
    return frame;
  }

  /** A copy of a start's tuple copies nothing: the work still has the same buffers. */
  private static boolean handsOnStart(Computation computation, int id) {
    Instruction copy = computation.instruction(id);
    return copy.opcode() == Opcode.COPY
        && copy.shape() instanceof TupleShape
        && AsyncOps.startOf(computation, id) >= 0;
  }

  private int[] compute(Frame frame, int id) {
    Instruction instruction = frame.computation().instruction(id);
    int[] values = define(frame, id);
    if (!instruction.opcode().isStart()) {
      launch(frame, id, id, values, 0);
      return values;
    }
    if (instruction.opcode() != Opcode.RECV) {
      // The start's tuple also holds on to its operands.
      LeafRange held =
          LeafRange.ofElement(instruction, instruction.opcode() == Opcode.COPY_START ? 1 : 0);
      copyInto(values, held, operands(frame, id));
    }
    if (isFullyBound(instruction, instruction)) {
      launch(frame, id, id, values, resultOf(instruction).first());
    }
    return values;
  }

  /** An update holds all that the stage before it held, and what it binds itself. */
  private int[] update(Frame frame, int id) {
    Computation computation = frame.computation();
    Instruction update = computation.instruction(id);
    Instruction before = computation.instruction(computation.operandId(id, 0));
    int[] earlier = operand(frame, id, 0);
    if (ShapeMatch.holds(update.shape(), before.shape())) {
      return earlier;
    }
    int[] values = define(frame, id);
    int[] taken = operands(frame, id);
    copyInto(
        values,
        LeafRange.ofElement(update, 0),
        concat(
            part(earlier, LeafRange.ofElement(before, 0)),
            Arrays.copyOfRange(taken, earlier.length, taken.length)));
    bindResult(frame, id, values, resultOf(update));
    return values;
  }

  private int[] done(Frame frame, int id) {
    Instruction done = frame.computation().instruction(id);
    int[] values = define(frame, id);
    var all = new LeafRange(0, values.length);
    if (done.opcode() == Opcode.ASYNC_DONE) {
      bindResult(frame, id, values, all);
    } else if (done.opcode() != Opcode.SEND_DONE) {
      Instruction start = frame.computation().instruction(frame.computation().operandId(id, 0));
      copyInto(values, all, part(operand(frame, id, 0), LeafRange.ofElement(start, 0)));
    }
    return values;
  }

  /** Work that lacked operands or a result counts as launched by the stage that completes them. */
  private void bindResult(Frame frame, int id, int[] values, LeafRange result) {
    Computation computation = frame.computation();
    int startId = AsyncOps.startOf(computation, id);
    Instruction start = computation.instruction(startId);
    Instruction stage = computation.instruction(id);
    Instruction before = computation.instruction(computation.operandId(id, 0));
    int[] earlier = part(operand(frame, id, 0), LeafRange.ofElement(before, 1));
    if (isFullyBound(start, before) || !(stage.opcode().isDone() || isFullyBound(start, stage))) {
      copyInto(values, result, earlier);
      return;
    }
    for (int leaf = 0; leaf < Math.min(earlier.length, result.count()); leaf++) {
      overwrite(earlier[leaf], values[result.first() + leaf]);
    }
    launch(frame, id, startId, values, result.first());
  }

  private boolean isFullyBound(Instruction start, Instruction stage) {
    if (!AsyncOps.isWrapped(start)) {
      return true;
    }
    Computation work = AsyncOps.wrappedComputation(module, start);
    List<Shape> held = ((TupleShape) stage.shape()).elements();
    return (held.getFirst() instanceof TupleShape(List<Shape> bound) ? bound.size() : 1)
            == work.parameterCount()
        && held.get(1).leafCount() == work.root().shape().leafCount();
  }

  private static LeafRange resultOf(Instruction stage) {
    return LeafRange.ofElement(stage, AsyncOps.resultIndex(stage));
  }

  /** Joins the results that a node writes to the operands that its operation overwrites. */
  private void launch(Frame frame, int id, int operationId, int[] values, int firstResult) {
    Computation computation = frame.computation();
    Instruction operation = computation.instruction(operationId);
    int[] operands = AsyncOps.operandIds(module, computation, operationId);
    Optional<Computation> program = AsyncOps.program(module, operation);
    if (program.isPresent()) {
      followAsyncCall(
          frame.node(id), valuesOf(frame, operands), program.get(), values, firstResult);
    }
    // An async reduction that says it works in place does so in any module.
    if (inPlace || AsyncOps.work(module, operation).opcode() == Opcode.ALL_REDUCE) {
      for (Alias alias : InPlace.of(module, computation, operationId)) {
        int[] overwritten = leaves[frame.node(operands[alias.input()])];
        if (alias.inputLeaf() < overwritten.length
            && firstResult + alias.resultLeaf() < values.length) {
          overwrite(overwritten[alias.inputLeaf()], values[firstResult + alias.resultLeaf()]);
          overwritesTwice |=
              !overwrittenInFrame.add(
                  ((long) frame.index() << Integer.SIZE) | overwritten[alias.inputLeaf()]);
        }
      }
    }
  }

  private void followAsyncCall(
      int node, int[] operands, Computation program, int[] values, int firstResult) {
    AsyncCall call = asyncCalls.get(program.name());
    if (call == null) {
      call = AsyncCall.of(new Dataflow(module, program, List.of(), asyncCalls));
      asyncCalls.put(program.name(), call);
    }
    overwrittenWithin.put(
        node, call.overwritten().stream().mapToInt(array -> operands[array]).toArray());
    var scratch = new ArrayList<>(call.temporaries());
    if (call.nestedBytes() > 0) {
      scratch.add(ArrayShape.of(ElementType.U8, call.nestedBytes()));
    }
    scratchOfNode.put(node, new Scratch(valueCount(), scratch.size(), call.temporaries().size()));
    var _ = define(node, scratch);
    IntUnaryOperator valueOf =
        array ->
            array < operands.length
                ? operands[array]
                : values[firstResult + array - operands.length];
    for (int leaf = 0; leaf < call.results().size(); leaf++) {
      AsyncCall.Result result = call.results().get(leaf);
      values[firstResult + leaf] = valueOf.applyAsInt(result.sameValue());
      overwrite(valueOf.applyAsInt(result.sameBuffer()), values[firstResult + leaf]);
    }
  }

  private int[] loop(Frame frame, int id) {
    List<Computation> callees = module.callees(frame.computation().instruction(id));
    int[] initial = operand(frame, id, 0);
    Frame condition =
        expand(callees.getFirst(), frame.index(), id, inPlace ? null : new int[][] {initial});
    Frame body = expand(callees.getLast(), frame.index(), id, null);
    calleesByNode.put(frame.node(id), List.of(condition, body));
    int[] state = leaves[body.node(body.computation().parameterId(0))];
    int[] tested = leaves[condition.node(condition.computation().parameterId(0))];
    int[] next = result(body);
    int[] values = define(frame, id);
    for (int i = 0; i < values.length; i++) {
      if (sameValue.find(next[i]) == sameValue.find(state[i])) {
        for (int same : new int[] {state[i], tested[i]}) {
          sameValue.union(initial[i], same);
          overwrite(initial[i], same);
        }
        values[i] = initial[i];
      } else if (inPlace) {
        overwrite(initial[i], values[i]);
        buffers.union(values[i], tested[i]);
        buffers.union(values[i], state[i]);
        buffers.union(values[i], next[i]);
      }
    }
    return values;
  }

  private int[] call(Frame frame, int id) {
    Instruction instruction = frame.computation().instruction(id);
    int[][] operands =
        IntStream.range(0, instruction.operands().size())
            .mapToObj(i -> operand(frame, id, i))
            .toArray(int[][]::new);
    int firstInner = valueCount();
    var branches = new ArrayList<Frame>();
    for (Computation callee : module.callees(instruction)) {
      branches.add(
          expand(
              callee,
              frame.index(),
              id,
              instruction.opcode() == Opcode.CALL
                  ? operands
                  : new int[][] {operands[branches.size() + 1]}));
    }
    calleesByNode.put(frame.node(id), branches);
    int[] values = define(frame, id);
    for (int i = 0; i < values.length; i++) {
      int leaf = i;
      int[] results =
          branches.stream()
              .mapToInt(branch -> sameValue.find(result(branch)[leaf]))
              .distinct()
              .toArray();
      if (results.length == 1 && results[0] < firstInner) {
        values[i] = results[0];
        continue;
      }
      for (int returned : results) {
        if (chains.find(returned) >= firstInner) {
          buffers.union(returned, values[i]);
        } else if (inPlace) {
          overwrite(returned, values[i]);
        }
      }
      if (instruction.opcode() == Opcode.CALL
          && buffers.find(results[0]) == buffers.find(values[i])) {
        calleeValues.put(values[i], results[0]);
      }
    }
    return values;
  }

  private void overwrite(int old, int value) {
    chains.union(old, value);
    buffers.union(old, value);
  }

  private int[] define(Frame frame, int id) {
    return define(frame.node(id), frame.computation().instruction(id).shape().leaves());
  }

  private int[] define(int node, List<ArrayShape> arrays) {
    int[] values = new int[arrays.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = sameValue.add();
      chains.add();
      buffers.add();
      definers.add(node);
      shapes.add(arrays.get(i));
    }
    return values;
  }

  private static int[] part(int[] values, LeafRange range) {
    return Arrays.copyOfRange(values, range.first(), range.first() + range.count());
  }

  private static void copyInto(int[] values, LeafRange range, int[] from) {
    System.arraycopy(from, 0, values, range.first(), Math.min(range.count(), from.length));
  }

  private static int[] concat(int[] first, int[] second) {
    return IntStream.concat(Arrays.stream(first), Arrays.stream(second)).toArray();
  }

  private int[] operand(Frame frame, int id, int index) {
    return leaves[frame.node(frame.computation().operandId(id, index))];
  }

  private int[] operands(Frame frame, int id) {
    return valuesOf(frame, frame.computation().operandIds(id));
  }

  private int[] valuesOf(Frame frame, int[] ids) {
    var all = new IntList();
    for (int operand : ids) {
      for (int value : leaves[frame.node(operand)]) {
        all.add(value);
      }
    }
    return all.toArray();
  }
}
