package dev.dovetail.explain;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Which arrays are made from which, through tuples, loops and branches. An array is a dense id. One
 * that is only handed on keeps its id, and each element of a loop's state has one for all
 * iterations. A collective's result is made by its start.
 */
public final class ArrayFlow {
  private final HloModule module;
  private final Block entry;
  private final int[][][] arrays;
  private final List<ThunkRef> makers = new ArrayList<>();
  private final List<ArrayShape> shapes = new ArrayList<>();
  private final Adjacency.Builder edges = new Adjacency.Builder();
  private final Adjacency inputs;
  private final Adjacency users;

  ArrayFlow(Plan plan) {
    module = plan.module();
    entry = plan.entry();
    arrays = new int[plan.allBlocks().size()][][];
    for (Block block : plan.blocks()) {
      int[][] row = new int[block.size()][];
      arrays[block.index()] = row;
      for (int id = 0; id < row.length; id++) {
        row[id] = make(new ThunkRef(block, id));
      }
      for (int id = 0; id < row.length; id++) {
        bindLateOperands(new ThunkRef(block, id));
      }
    }
    inputs = edges.build(size());
    users = inputs.inverted(size());
  }

  public int size() {
    return makers.size();
  }

  /** The arrays of a site's result. Those of a start are the ones that its done gives. */
  public int[] results(ThunkRef site) {
    return arrays[site.block().index()][site.id()].clone();
  }

  /** The arrays of all of a site's operands. */
  public int[] operands(ThunkRef site) {
    var all = new IntList();
    for (int operand : operandIds(site)) {
      // An operand that an update binds is not yet made when its start is.
      int[] made = arrays[site.block().index()][operand];
      if (made != null) {
        Arrays.stream(made).forEach(all::add);
      }
    }
    return all.toArray();
  }

  /**
   * The shapes under which a site takes those. A bitcast gives an array another than its maker did.
   */
  public List<ArrayShape> operandShapes(ThunkRef site) {
    return Arrays.stream(operandIds(site))
        .mapToObj(id -> site.block().thunk(id).instruction().shape())
        .flatMap(shape -> shape.leaves().stream())
        .toList();
  }

  /** For the state of a loop, or an argument, this is a parameter. */
  public ThunkRef maker(int array) {
    return makers.get(array);
  }

  /** That of an array's maker. */
  public Instruction instruction(int array) {
    return maker(array).thunk().instruction();
  }

  /** The arrays of a site's operands, and then those of its result. */
  public IntStream touched(ThunkRef site) {
    return IntStream.concat(Arrays.stream(operands(site)), Arrays.stream(results(site)));
  }

  /** The arrays that the step takes. */
  public int[] arguments() {
    return parameters(entry);
  }

  /** The arrays that the step returns. */
  public int[] returned() {
    return root(entry);
  }

  public ArrayShape shape(int array) {
    return shapes.get(array);
  }

  public int[] inputs(int array) {
    return inputs.of(array);
  }

  public int[] users(int array) {
    return users.of(array);
  }

  /** Some arrays, and all that are made from them by way of arrays that pass a test. */
  public BitSet after(IntStream seeds, IntPredicate passes) {
    return reach(seeds, users, passes);
  }

  /** Some arrays, and all that they are made from by way of arrays that pass a test. */
  public BitSet before(IntStream seeds, IntPredicate passes) {
    return reach(seeds, inputs, passes);
  }

  private static BitSet reach(IntStream seeds, Adjacency next, IntPredicate passes) {
    var reached = new BitSet();
    var stack = new IntList();
    seeds.forEach(seed -> {
      reached.set(seed);
      stack.add(seed);
    });
    while (!stack.isEmpty()) {
      for (int array : next.of(stack.removeLast())) {
        if (!reached.get(array) && passes.test(array)) {
          reached.set(array);
          stack.add(array);
        }
      }
    }
    return reached;
  }

  private int[] operandIds(ThunkRef site) {
    Computation computation = site.block().computation();
    return site.thunk() instanceof Thunk.Start
        ? AsyncOps.operandIds(module, computation, site.id())
        : computation.operandIds(site.id());
  }

  private int[] make(ThunkRef site) {
    Instruction instruction = site.thunk().instruction();
    int[][] row = arrays[site.block().index()];
    return switch (site.thunk()) {
      case Thunk.Loop loop -> {
        join(operands(site), parameters(loop.body()));
        join(root(loop.body()), parameters(loop.body()));
        join(parameters(loop.body()), parameters(loop.condition()));
        yield root(loop.body());
      }
      case Thunk.Branch branch -> branch(site, branch);
      case Thunk.Compute _ when instruction.opcode() == Opcode.PARAMETER ->
          fresh(site, instruction.shape());
      case Thunk.Done(_, int startId)
          when startId >= 0 && row[startId].length == instruction.shape().leafCount() ->
          row[startId];
      case Thunk.Start start ->
          computed(
              site,
              AsyncOps.work(module, instruction),
              start.doneId() < 0
                  ? instruction.shape()
                  : site.block().thunk(start.doneId()).instruction().shape());
      default ->
          Forwarding.of(instruction).keepsBuffer()
              ? forwarded(site)
              : computed(site, instruction, instruction.shape());
    };
  }

  private void bindLateOperands(ThunkRef site) {
    if (site.thunk() instanceof Thunk.Start
        && Arrays.stream(operandIds(site)).anyMatch(id -> id > site.id())) {
      Arrays.stream(results(site))
          .limit(1)
          .forEach(
              result -> Arrays.stream(operands(site)).forEach(input -> edges.add(result, input)));
    }
  }

  private int[] forwarded(ThunkRef site) {
    Instruction instruction = site.thunk().instruction();
    Computation computation = site.block().computation();
    if (instruction.opcode() == Opcode.TUPLE) {
      return computation.operandShapes(site.id()).stream().mapToInt(Shape::leafCount).sum()
              == operands(site).length
          ? operands(site)
          : computed(site, instruction, instruction.shape());
    }
    int operand = computation.operandId(site.id(), 0);
    int[] whole = arrays[site.block().index()][operand];
    // A start's own tuple has more arrays than it is known by here.
    if (whole.length != computation.instruction(operand).shape().leafCount()) {
      return computed(site, instruction, instruction.shape());
    }
    if (instruction.opcode() != Opcode.GET_TUPLE_ELEMENT) {
      return whole;
    }
    LeafRange range = Forwarding.element(computation, site.id());
    return Arrays.copyOfRange(whole, range.first(), range.first() + range.count());
  }

  private int[] branch(ThunkRef site, Thunk.Branch branch) {
    int[] results = fresh(site, branch.instruction().shape());
    for (int index = 0; index < branch.blocks().size(); index++) {
      Block block = branch.blocks().get(index);
      join(
          branch.instruction().opcode() == Opcode.CONDITIONAL
              ? arrays[site.block().index()][
                  site.block().computation().operandId(site.id(), index + 1)]
              : operands(site),
          parameters(block));
      join(root(block), results);
    }
    return results;
  }

  /** Combined collectives and fusions with several results keep unrelated arrays apart. */
  private int[] computed(ThunkRef site, Instruction work, Shape shape) {
    int[] results = fresh(site, shape);
    int[] operands = operands(site);
    if (!site.thunk().communications().isEmpty() && operands.length == results.length) {
      join(operands, results);
    } else if (results.length > 1
        && work.opcode() == Opcode.FUSION
        && fusesTuple(work, operands, results)) {
      Computation fused = module.callees(work).getFirst();
      BitSet[] needs = parametersBehind(fused);
      for (int index = 0; index < results.length; index++) {
        int result = results[index];
        needs[fused.operandId(fused.rootId(), index)].stream()
            .forEach(number -> edges.add(result, operands[number]));
      }
    } else {
      // The first result stands between the others and the operands, so that edges stay few.
      for (int index = 0; index < results.length; index++) {
        for (int input : index == 0 ? operands : new int[] {results[0]}) {
          edges.add(results[index], input);
        }
      }
    }
    return results;
  }

  private boolean fusesTuple(Instruction fusion, int[] operands, int[] results) {
    Computation fused = module.callees(fusion).getFirst();
    return fused.root().opcode() == Opcode.TUPLE
        && fused.root().operands().size() == results.length
        && fused.parameterCount() == operands.length;
  }

  private static BitSet[] parametersBehind(Computation fused) {
    var needs = new BitSet[fused.size()];
    for (int id = 0; id < needs.length; id++) {
      needs[id] = new BitSet();
      if (fused.instruction(id).opcode() == Opcode.PARAMETER) {
        needs[id].set(fused.instruction(id).parameterNumber());
      }
      for (int operand : fused.operandIds(id)) {
        needs[id].or(needs[operand]);
      }
    }
    return needs;
  }

  private int[] fresh(ThunkRef site, Shape shape) {
    int first = size();
    for (ArrayShape leaf : shape.leaves()) {
      makers.add(site);
      shapes.add(leaf);
    }
    return IntStream.range(first, size()).toArray();
  }

  private void join(int[] from, int[] to) {
    for (int index = 0; index < Math.min(from.length, to.length); index++) {
      edges.add(to[index], from[index]);
    }
  }

  /** The arrays of a block's parameters, in their order. */
  public int[] parameters(Block block) {
    return IntStream.range(0, block.computation().parameterCount())
        .flatMap(
            number -> Arrays.stream(arrays[block.index()][block.computation().parameterId(number)]))
        .toArray();
  }

  /** The arrays that a block returns. */
  public int[] root(Block block) {
    return results(new ThunkRef(block, block.computation().rootId()));
  }
}
