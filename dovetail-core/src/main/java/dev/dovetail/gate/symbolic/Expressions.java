package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.view.ElementOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The terms that the instructions of one module give, where they have no effect besides. */
final class Expressions {
  private static final long MAX_INSTRUCTIONS = 50_000_000;

  private final HloModule module;
  private final Terms terms;
  private final Routes routes;
  private final Folding folding;
  private final boolean inDetail;
  private final Operators operators;
  private final Offsets offsets;
  private final Map<Computation, Leaves> leaves = new HashMap<>();
  private final Map<Computation, Boolean> inlinable = new HashMap<>();
  private long executed;

  Expressions(HloModule module, Reading reading) {
    this.module = module;
    terms = reading.terms();
    folding = reading.folding();
    routes = reading.routes();
    inDetail = reading.inDetail();
    operators = new Operators(module, terms, inDetail);
    offsets = new Offsets(terms);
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
        if (keepsLayout(computation, id)) {
          return operands;
        }
      }
      case SELECT -> {
        OptionalInt joined = routes.select(operands[0], operands[1], operands[2]);
        if (joined.isPresent()) {
          return new int[] {joined.getAsInt()};
        }
      }
      case FUSION -> {
        if (inDetail && isTransparent(instruction)) {
          return inline(module.callees(instruction).getFirst(), operands);
        }
      }
      default -> {}
    }
    return parts(whole(computation, id, operands), instruction.shape().leafCount());
  }

  /** One term for all of a result, with nothing taken for granted about the instruction. */
  int whole(Computation computation, int id, int[] operands) {
    int operator = operator(computation, id);
    if (!inDetail) {
      return terms.apply(operator, operands);
    }
    Instruction instruction = computation.instruction(id);
    int[] notes =
        Offsets.isSlice(instruction)
            ? offsets.discrepancy(computation, id, operands).stream().toArray()
            : instruction.opcode() == Opcode.FUSION
                ? notesWithin(instruction).toArray()
                : new int[0];
    return notes.length == 0
        ? folding.fold(terms.apply(operator, operands))
        : terms.apply(
            operator, IntStream.concat(IntStream.of(operands), IntStream.of(notes)).toArray());
  }

  /** The terms of an instruction that does the same to each of its operands. */
  int[] ofEachArray(Computation computation, int id, int[] operands) {
    int[] each = operators.ofEachArray(computation.instruction(id));
    return IntStream.range(0, each.length)
        .map(leaf -> terms.apply(each[leaf], operands[leaf]))
        .toArray();
  }

  int[] parts(int whole, int count) {
    int[] parts = new int[count];
    for (int leaf = 0; leaf < count; leaf++) {
      parts[leaf] = count == 1 ? whole : terms.of(new Symbol.Part(leaf), whole);
    }
    return parts;
  }

  /** Whether an instruction's result lies in memory as its first operand does. */
  static boolean keepsLayout(Computation computation, int id) {
    List<ArrayShape> from = computation.instruction(computation.operandId(id, 0)).shape().leaves();
    List<ArrayShape> to = computation.instruction(id).shape().leaves();
    return IntStream.range(0, to.size())
        .allMatch(leaf ->
            from.get(leaf).byteSize() == to.get(leaf).byteSize()
                && from.get(leaf).type() == to.get(leaf).type()
                && ElementOrder.of(from.get(leaf)).equals(ElementOrder.of(to.get(leaf))));
  }

  private IntStream notesWithin(Instruction caller) {
    return IntStream.concat(
        offsets.noted(caller).stream(),
        module.callees(caller).stream()
            .flatMap(callee -> callee.instructions().stream())
            .flatMapToInt(this::notesWithin));
  }

  /** A library's kernel sums in an order of its own, so it is more than its instructions. */
  private boolean isTransparent(Instruction fusion) {
    Computation fused = module.callees(fusion).getFirst();
    boolean onlyMoves =
        inlinable.computeIfAbsent(
            fused, _ -> fused.instructions().stream().allMatch(Expressions::onlyMoves));
    if (onlyMoves && Offsets.areNeededBy(fusion)) {
      fused.instructions().stream()
          .filter(inner -> Offsets.isSlice(inner) && offsets.noted(inner).isEmpty())
          .findFirst()
          .ifPresent(slice -> {
            throw new Unprovable(slice + " needs its offsets, as " + fusion + " copies by them");
          });
    }
    return !SliceOffsets.isCopyByTable(fusion)
        && (onlyMoves || Keys.FUSION_KIND.of(fusion) != FusionKind.CUSTOM);
  }

  private static boolean onlyMoves(Instruction instruction) {
    return switch (instruction.opcode()) {
      case PARAMETER, CONSTANT, COPY, SLICE, DYNAMIC_SLICE, DYNAMIC_UPDATE_SLICE -> true;
      default ->
          Leaves.onlyNames(instruction.opcode())
              || (instruction.opcode().isElementwise() && Folding.holds(instruction.shape()));
    };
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
