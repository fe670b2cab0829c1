package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The terms that the instructions of one module give, where they have no effect besides. */
final class Expressions {
  private static final long MAX_INSTRUCTIONS = 50_000_000;
  private static final int[] NO_NOTES = {};

  private final HloModule module;
  private final Terms terms;
  private final Routes routes;
  private final Folding folding;
  private final boolean inDetail;
  private final Operators operators;
  private final Offsets offsets;
  private final Map<Computation, Leaves> leaves = new HashMap<>();
  private final Fusions fusions;
  private final Map<Computation, @Nullable Law[]> laws = new HashMap<>();
  private final Map<Instruction, List<Law>> lawsByArray = new HashMap<>();
  private final Algebra algebra;
  private long executed;

  Expressions(HloModule module, Reading reading, Optional<Sums> sums) {
    this.module = module;
    terms = reading.terms();
    folding = reading.folding();
    routes = reading.routes();
    inDetail = reading.inDetail();
    operators = new Operators(module, terms, inDetail);
    offsets = new Offsets(terms);
    fusions = new Fusions(module, terms, this::leaves);
    algebra = new Algebra(module, terms, operators, sums);
  }

  Offsets offsets() {
    return offsets;
  }

  Leaves leaves(Computation computation) {
    return leaves.computeIfAbsent(computation, Leaves::new);
  }

  int operator(Computation computation, int id) {
    return operators.of(computation, id);
  }

  /** Counts a computation that is about to run. */
  void spendOn(Computation computation) {
    executed += computation.size();
    if (executed > MAX_INSTRUCTIONS) {
      throw new Unprovable("it executes more than " + MAX_INSTRUCTIONS + " instructions");
    }
  }

  /** The term of each array of an instruction's result. */
  int[] of(Computation computation, int id, int[] operands) {
    Instruction instruction = computation.instruction(id);
    switch (instruction.opcode()) {
      case COPY -> {
        if (keepsLayout(computation, id, 0)) {
          return operands;
        }
      }
      case SELECT -> {
        OptionalInt joined = routes.select(operands[0], operands[1], operands[2]);
        if (joined.isPresent()
            && keepsLayout(computation, id, 1)
            && keepsLayout(computation, id, 2)) {
          return new int[] {joined.getAsInt()};
        }
      }
      case FUSION -> {
        if (inDetail && fusions.isTransparent(instruction)) {
          return inline(module.callees(instruction).getFirst(), operands);
        }
      }
      default -> {}
    }
    return parts(whole(computation, id, operands), instruction.shape().leafCount());
  }

  /** One term for all of a result. */
  int whole(Computation computation, int id, int[] operands) {
    if (!inDetail) {
      return terms.apply(operator(computation, id), operands);
    }
    Instruction instruction = computation.instruction(id);
    int[] notes =
        Offsets.isSlice(instruction)
            ? offsets.discrepancy(computation, id, operands).stream().toArray()
            : instruction.opcode() == Opcode.FUSION || LibraryCall.countsExecutions(instruction)
                ? notesWithin(instruction).toArray()
                : NO_NOTES;
    if (notes.length > 0) {
      return terms.apply(
          operator(computation, id),
          IntStream.concat(IntStream.of(operands), IntStream.of(notes)).toArray());
    }
    if (Folding.holds(instruction.shape())) {
      int folded = folding.fold(terms.apply(operator(computation, id), operands));
      if (terms.meaningOf(folded) instanceof Symbol.Known) {
        return folded;
      }
    }
    int normal = law(computation, id).apply(operands);
    return normal == Law.SILENT ? terms.apply(operator(computation, id), operands) : normal;
  }

  /** The terms of a collective that does the same to each of its operands. */
  int[] ofEachArray(Computation computation, int id, int[] operands) {
    List<Law> each =
        lawsByArray.computeIfAbsent(
            computation.instruction(id), _ -> lawsOfArrays(computation, id));
    int[] results = new int[operands.length];
    Arrays.setAll(results, leaf -> each.get(leaf).apply(new int[] {operands[leaf]}));
    return results;
  }

  private List<Law> lawsOfArrays(Computation computation, int id) {
    Instruction collective = computation.instruction(id);
    List<ArrayShape> from = new TupleShape(computation.operandShapes(id)).leaves();
    List<ArrayShape> to = collective.shape().leaves();
    var each = new ArrayList<Law>();
    for (int leaf = 0; leaf < to.size(); leaf++) {
      Optional<Law> law =
          inDetail
              ? algebra.ofCollective(collective, from.get(leaf), to.get(leaf))
              : Optional.empty();
      if (law.isPresent()) {
        each.add(law.get());
      } else {
        int operator = operators.ofOneArray(collective, from.get(leaf), to.get(leaf));
        each.add(operands -> terms.apply(operator, operands));
      }
    }
    return each;
  }

  private Law law(Computation computation, int id) {
    @Nullable Law[] known = laws.computeIfAbsent(computation, _ -> new Law[computation.size()]);
    Law law = known[id];
    if (law == null) {
      law = algebra.of(computation, id);
      known[id] = law;
    }
    return law;
  }

  int[] parts(int whole, int count) {
    int[] parts = new int[count];
    for (int leaf = 0; leaf < count; leaf++) {
      parts[leaf] = count == 1 ? whole : terms.of(new Symbol.Part(leaf), whole);
    }
    return parts;
  }

  /** Whether a kernel can bear to write its result over one array of its operands. */
  boolean keepsIndices(Computation computation, int id, int operand) {
    Instruction kernel = computation.instruction(id);
    return kernel.opcode() == Opcode.FUSION
        ? fusions.keepsIndices(kernel)
        : kernel.opcode().isElementwise()
            && keepsLayout(computation, id, kernel.operands().size() == 1 ? 0 : operand);
  }

  /** Whether an instruction's result lies in memory as one of its operands does. */
  private static boolean keepsLayout(Computation computation, int id, int operand) {
    List<ArrayShape> from =
        computation.instruction(computation.operandId(id, operand)).shape().leaves();
    List<ArrayShape> to = computation.instruction(id).shape().leaves();
    return IntStream.range(0, to.size())
        .allMatch(leaf ->
            from.get(leaf).byteSize() == to.get(leaf).byteSize()
                && from.get(leaf).type() == to.get(leaf).type()
                && ElementOrder.of(from.get(leaf)).equals(ElementOrder.of(to.get(leaf))));
  }

  /** What an instruction and its callees go by besides their operands. */
  private IntStream notesWithin(Instruction caller) {
    return IntStream.concat(
        LibraryCall.countsExecutions(caller)
            ? IntStream.of(offsets.execution(caller))
            : offsets.noted(caller).stream(),
        module.callees(caller).stream()
            .flatMap(callee -> callee.instructions().stream())
            .flatMapToInt(this::notesWithin));
  }

  private int[] inline(Computation fused, int[] arguments) {
    spendOn(fused);
    Leaves arrays = leaves(fused);
    int[] values = new int[arrays.count()];
    int[] parameters = arrays.ofParameters();
    for (int i = 0; i < parameters.length; i++) {
      values[parameters[i]] = arguments[i];
    }
    for (int id = 0; id < fused.size(); id++) {
      Opcode opcode = fused.instruction(id).opcode();
      if (Leaves.onlyNames(opcode) && opcode != Opcode.BITCAST) {
        for (int leaf = arrays.first(id); leaf < arrays.end(id); leaf++) {
          values[leaf] = values[arrays.source(leaf)];
        }
      } else if (opcode != Opcode.PARAMETER) {
        int[] results = of(fused, id, select(values, arrays.ofOperands(id)));
        System.arraycopy(results, 0, values, arrays.first(id), results.length);
      }
    }
    return select(values, arrays.ofRoot());
  }

  static int[] select(int[] values, int[] indices) {
    int[] selected = new int[indices.length];
    for (int i = 0; i < indices.length; i++) {
      selected[i] = values[indices[i]];
    }
    return selected;
  }
}
