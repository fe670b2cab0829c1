package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.ReductionKind;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceAxis;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Which law each instruction follows in a detailed run.
 *
 * <p>There a term stands for an array's elements in the order of its memory, and has no dimensions.
 * So a bitcast changes nothing, and each operator says how it sees its operands.
 */
final class Algebra {
  private final HloModule module;
  private final Terms terms;
  private final Operators operators;
  private final Stacks stacks;
  private final Moves moves;
  private final Optional<Sums> sums;
  private final boolean hasLayouts;

  /** A collective on one array, which it sees as so many rows that it treats alike. */
  private record ByRows(int meeting, long rows) {}

  private record Reducing(ByRows collective, int reducer, long stretches)
      implements Moves.Reduction {}

  Algebra(HloModule module, Terms terms, Operators operators, Optional<Sums> sums) {
    this.module = module;
    this.terms = terms;
    this.operators = operators;
    this.sums = sums;
    stacks = new Stacks(terms);
    moves =
        new Moves(
            terms,
            sums.isPresent()
                ? sums.get()::total
                : (operator, array) -> terms.apply(operator, array));
    hasLayouts = Stage.updatesInPlace(module);
  }

  /** The law of an instruction that does not communicate. */
  Law of(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    List<Shape> operands = computation.operandShapes(id);
    if (!hasLaw(instruction.opcode())
        || !isDense(instruction.shape())
        || !operands.stream().allMatch(this::isDense)) {
      return Law.NONE;
    }
    var to = (ArrayShape) instruction.shape();
    var from = (ArrayShape) operands.getFirst();
    if (instruction.opcode() == Opcode.CONVERT) {
      return convert(from, to);
    }
    if (!keepsType(instruction, operands)) {
      return Law.NONE;
    }
    return switch (instruction.opcode()) {
      case BITCAST -> from.elementCount() == to.elementCount() ? arrays -> arrays[0] : Law.NONE;
      case COPY -> viewing(from, copy(from, to));
      case RESHAPE -> reshape(from, to);
      case TRANSPOSE -> transpose(from, to, Keys.DIMENSIONS.of(instruction));
      case BROADCAST ->
          from.elementCount() == 1 ? viewing(from, View.fill(to.elementCount())) : Law.NONE;
      case SLICE -> slice(from, to, SliceAxis.of(instruction));
      case DYNAMIC_SLICE -> read(new Indices(terms, computation, id));
      case DYNAMIC_UPDATE_SLICE ->
          liesAlike(from, to) ? write(new Indices(terms, computation, id)) : Law.NONE;
      case CONCATENATE -> concatenate(operands, to, Keys.DIMENSIONS.of(instruction));
      default -> add(operands, to);
    };
  }

  /** The law by which a collective makes one array of its result from one operand. */
  Optional<Law> ofCollective(Instruction collective, ArrayShape from, ArrayShape to) {
    if (!isDense(from) || !isDense(to) || from.type() != to.type()) {
      return Optional.empty();
    }
    ArrayShape larger = from.elementCount() > to.elementCount() ? from : to;
    List<Long> along = Keys.DIMENSIONS.of(collective);
    if (!liesAlike(larger, from) || !liesAlike(larger, to) || along.size() > 1) {
      return Optional.empty();
    }
    int dimension = along.isEmpty() ? -1 : along.getFirst().intValue();
    long span =
        dimension < 0 ? 0 : View.strides(larger)[dimension] * larger.dimensions().get(dimension);
    var flat =
        new ByRows(operators.ofMeeting(collective), span == 0 ? 1 : larger.elementCount() / span);
    return Optional.of(collective(collective, flat, from, to));
  }

  private Law collective(Instruction collective, ByRows flat, ArrayShape from, ArrayShape to) {
    List<Computation> reducers = module.callees(collective);
    if (reducers.isEmpty()) {
      int operator = terms.operator(flat);
      return operands -> moves.apply(operator, operands[0]);
    }
    long stretches = flat.rows == 1 ? from.elementCount() / to.elementCount() : 0;
    if (sums.isPresent() && adds(reducers.getFirst(), to.type())) {
      int operator = terms.operator(new Sums.Total(flat, stretches));
      Sums laws = sums.get();
      return operands -> laws.total(operator, operands[0]);
    }
    int operator =
        terms.operator(new Reducing(flat, operators.ofCallee(reducers.getFirst()), stretches));
    return operands -> terms.apply(operator, operands);
  }

  private static boolean hasLaw(Opcode opcode) {
    return switch (opcode) {
      case ADD,
          BITCAST,
          BROADCAST,
          CONCATENATE,
          CONVERT,
          COPY,
          DYNAMIC_SLICE,
          DYNAMIC_UPDATE_SLICE,
          RESHAPE,
          SLICE,
          TRANSPOSE ->
          true;
      default -> false;
    };
  }

  private static boolean keepsType(Instruction instruction, List<Shape> operands) {
    int arrays =
        switch (instruction.opcode()) {
          case DYNAMIC_SLICE -> 1;
          case DYNAMIC_UPDATE_SLICE -> 2;
          default -> operands.size();
        };
    ElementType type = ((ArrayShape) instruction.shape()).type();
    return operands.subList(0, arrays).stream()
        .allMatch(each -> ((ArrayShape) each).type() == type);
  }

  /**
   * Whether a shape is a static array in the device's memory, with no gaps, tiles or packing. Until
   * XLA has assigned the layouts they mean nothing, and only the default one does no harm.
   */
  private boolean isDense(Shape shape) {
    return shape instanceof ArrayShape array
        && array.byteSize() > 0
        && array.dynamicDimensions().isEmpty()
        && !array.isBuffer()
        && array.layout().map(layout -> layout.details().isEmpty()).orElse(true)
        && (hasLayouts || ElementOrder.isRowMajor(array));
  }

  /** Whether the dimensions of a part, which is nowhere larger, lie in the order of the whole's. */
  private static boolean liesAlike(ArrayShape whole, ArrayShape part) {
    var order = new ArrayList<>(ElementOrder.of(whole));
    order.removeIf(dimension -> part.dimensions().get(dimension) == 1);
    return order.equals(ElementOrder.of(part));
  }

  private static boolean adds(Computation reducer, ElementType type) {
    return Sums.holdFor(type)
        && ReductionKind.match(reducer).equals(Optional.of(ReductionKind.SUM))
        && reducer.instructions().stream()
            .allMatch(each -> each.shape() instanceof ArrayShape array && array.type() == type);
  }

  private Law viewing(ArrayShape from, View view) {
    long elementCount = from.elementCount();
    return operands -> moves.view(operands[0], view, elementCount);
  }

  private static View copy(ArrayShape from, ArrayShape to) {
    long[] strides = View.strides(from);
    return View.into(to, 0, dimension -> strides[dimension]);
  }

  /** What a device's id decides is worked out from the instructions, so those stay as they are. */
  private Law convert(ArrayShape from, ArrayShape to) {
    if (Folding.holds(from) && Folding.holds(to)) {
      return Law.NONE;
    }
    Law move = viewing(from, copy(from, to));
    int conversion = terms.operator(new Moves.Conversion(from.type(), to.type()));
    return operands -> terms.apply(conversion, move.apply(operands));
  }

  private Law reshape(ArrayShape from, ArrayShape to) {
    Law intoRows = viewing(from, copy(from, from.withoutLayout()));
    Law outOfRows = viewing(to, copy(to.withoutLayout(), to));
    return operands -> outOfRows.apply(new int[] {intoRows.apply(operands)});
  }

  private Law transpose(ArrayShape from, ArrayShape to, List<Long> sources) {
    long[] strides = View.strides(from);
    return viewing(from, View.into(to, 0, dimension -> strides[sources.get(dimension).intValue()]));
  }

  private Law slice(ArrayShape from, ArrayShape to, List<SliceAxis> axes) {
    long[] strides = View.strides(from);
    long first =
        IntStream.range(0, from.rank()).mapToLong(i -> strides[i] * axes.get(i).start()).sum();
    return viewing(from, View.into(to, first, i -> strides[i] * axes.get(i).stride()));
  }

  private Law read(Indices indices) {
    View region = indices.region();
    long elementCount = indices.whole.elementCount();
    return operands -> {
      long position = indices.position(operands);
      return position < 0
          ? Law.SILENT
          : moves.view(operands[0], region.from(position), elementCount);
    };
  }

  private Law write(Indices indices) {
    View region = indices.region();
    long elementCount = indices.whole.elementCount();
    return operands -> {
      long position = indices.position(operands);
      return position < 0
          ? Law.SILENT
          : Tiling.with(region.from(position), elementCount)
              .map(tiling -> stacks.write(operands[0], tiling, position, operands[1]))
              .orElse(Law.SILENT);
    };
  }

  private Law concatenate(List<Shape> parts, ArrayShape to, List<Long> along) {
    var part = (ArrayShape) parts.getFirst();
    Optional<Tiling> tiling = Tiling.with(copy(to, part), to.elementCount());
    if (tiling.isEmpty() || !parts.stream().allMatch(part::equals)) {
      return Law.NONE;
    }
    int dimension = along.getFirst().intValue();
    long step = View.strides(to)[dimension] * part.dimensions().get(dimension);
    return operands -> {
      int array = stacks.blank();
      for (int i = 0; i < operands.length; i++) {
        array = stacks.write(array, tiling.get(), i * step, operands[i]);
      }
      return array;
    };
  }

  private Law add(List<Shape> addends, ArrayShape to) {
    if (sums.isEmpty()
        || !Sums.holdFor(to.type())
        || !addends.stream().allMatch(each -> liesAlike(to, (ArrayShape) each))) {
      return Law.NONE;
    }
    Sums laws = sums.get();
    return operands -> laws.add(operands[0], operands[1]);
  }
}
