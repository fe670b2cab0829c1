package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A start or a done that was written with no computation of its own. XLA has had two such forms.
 *
 * <pre>
 * dedicated   f32[8] all-reduce-start(x), to_apply=add
 *             (f32[8], f32[16]) all-gather-start(x)
 * shorthand   ((f32[8]), f32[4]) reduce-scatter-start(x), to_apply=add
 * </pre>
 *
 * Only the three collectives have dedicated opcodes, each with a shape of its own. Current XLA
 * prints shorthand for those too, but reads it back as the dedicated opcode, so that is the one
 * spelling that must not be written again.
 *
 * @param written the instruction as it was read
 */
record ShortForm(Instruction written, Kind kind) implements Origin {
  enum Kind {
    DEDICATED,
    SHORTHAND,
    UNREADABLE_TO_XLA
  }

  static final String ALIASING = Keys.OUTPUT_TO_OPERAND_ALIASING.name();
  private static final String THREAD = Keys.ASYNC_EXECUTION_THREAD.name();

  /** What only a start can have. */
  private static final Set<String> OF_START =
      Set.of("control-predecessors", THREAD, "sharding", "origin");

  /** What shorthand says once for the start and its work. */
  private static final Set<String> OF_BOTH =
      Set.of("metadata", "backend_config", "frontend_attributes");

  /** Whether an instruction is a start, an update or a done in a short form. */
  static boolean isUsedBy(Instruction instruction) {
    return switch (instruction.opcode()) {
      case ASYNC_START, ASYNC_UPDATE, ASYNC_DONE ->
          !instruction.opcodeText().equals(instruction.opcode().text());
      default -> hasDedicatedOpcode(instruction);
    };
  }

  static boolean hasDedicatedOpcode(Instruction instruction) {
    return switch (instruction.opcode()) {
      case ALL_GATHER_START,
          ALL_REDUCE_START,
          COLLECTIVE_PERMUTE_START,
          ALL_GATHER_DONE,
          ALL_REDUCE_DONE,
          COLLECTIVE_PERMUTE_DONE ->
          true;
      default -> false;
    };
  }

  static Optional<ShortForm> keptBy(Instruction instruction) {
    return instruction.origin().filter(ShortForm.class::isInstance).map(ShortForm.class::cast);
  }

  /** The plain opcode behind a start, an update or a done. */
  static String stem(Instruction instruction) {
    return instruction.opcodeText().substring(0, instruction.opcodeText().lastIndexOf('-'));
  }

  static ShortForm ofStart(Instruction start, List<Shape> operands) {
    boolean repeats =
        start.attributes().stream().map(Attribute::name).distinct().count()
            < start.attributes().size();
    if (!hasDedicatedOpcode(start)) {
      return new ShortForm(start, repeats ? Kind.UNREADABLE_TO_XLA : Kind.SHORTHAND);
    }
    // With several operands, a gather and a permute have the same shape in both forms.
    boolean isShorthand =
        start.shape() instanceof TupleShape(List<Shape> elements)
            && elements.size() >= 2
            && elements.getFirst().hasSameDimensions(new TupleShape(operands))
            && (operands.size() == 1
                || start.opcode() == Opcode.ALL_REDUCE_START
                || Keys.SLICE_SIZES.isIn(start));
    return new ShortForm(
        start,
        isShorthand || repeats || start.attribute(ALIASING).isPresent()
            ? Kind.UNREADABLE_TO_XLA
            : Kind.DEDICATED);
  }

  /** The shape of the general form; empty if the written one holds no result. */
  Optional<TupleShape> shape(List<Shape> operands) {
    if (isDedicatedReduction()) {
      return Optional.of(TupleShape.of(new TupleShape(operands), written.shape()));
    }
    if (!(written.shape() instanceof TupleShape tuple) || tuple.elements().size() < 2) {
      return Optional.empty();
    }
    var elements = new ArrayList<>(tuple.elements());
    if (kind == Kind.DEDICATED) {
      elements.set(0, new TupleShape(operands));
    }
    return Optional.of(new TupleShape(elements));
  }

  /** The computation that holds the work, which has the start's name for the sake of messages. */
  Computation wrapper(String name, List<Shape> operands, Shape result) {
    var attributes = new LinkedHashMap<String, Attribute>();
    written.attributes().stream()
        .filter(attribute -> !isOnlyOfStart(attribute.name()))
        .forEach(attribute -> attributes.putIfAbsent(attribute.name(), attribute));
    var work =
        new Instruction(
            written.name(),
            result,
            stem(written),
            List.of(),
            "",
            List.copyOf(attributes.values()),
            written.position());
    List<Instruction> body =
        AsyncOps.onParameters(
            written.origin().map(work::withOrigin).orElse(work),
            operands,
            i -> written.name() + ".operand." + i);
    return new Computation(
        name,
        body,
        written.name(),
        written
            .attribute(THREAD)
            .map(thread -> Attribute.of("execution_thread", thread.value()))
            .stream()
            .toList());
  }

  /**
   * The start in the general form. Of an attribute that XLA printed twice, the second is its own.
   */
  Instruction start(TupleShape shape, Computation wrapper) {
    var attributes = new LinkedHashMap<String, Attribute>();
    if (isDedicatedReduction()) {
      attributes.put(
          ALIASING, Attribute.of(ALIASING, AsyncOps.aliasingOfEachOperand(written.shape())));
    }
    attributes.put("calls", Attribute.of("calls", "%" + wrapper.name()));
    var seen = new HashSet<String>();
    for (Attribute attribute : written.attributes()) {
      if (!seen.add(attribute.name()) || isOfStart(attribute.name())) {
        attributes.put(attribute.name(), attribute);
      }
    }
    return written
        .withOperation(Opcode.ASYNC_START.text(), shape)
        .withAttributes(List.copyOf(attributes.values()))
        .withOrigin(this);
  }

  /** A start in this form again, with any changes; empty if the form cannot say them. */
  Optional<Instruction> fold(Instruction start, List<Shape> operands, Computation wrapper) {
    Instruction work = wrapper.root();
    if (!shape(operands).equals(Optional.of(start.shape()))
        || !work.opcodeText().equals(stem(written))
        || wrapper.size() != operands.size() + 1
        || (kind == Kind.DEDICATED
            && start.attribute(ALIASING).isPresent() != isDedicatedReduction())) {
      return Optional.empty();
    }
    var attributes = new LinkedHashMap<String, Attribute>();
    Stream.concat(
            work.attributes().stream().filter(each -> !isOfStart(each.name())),
            start.attributes().stream()
                .filter(each -> isOfStart(each.name()) && !each.name().equals(ALIASING)))
        .forEach(attribute -> attributes.put(attribute.name(), attribute));
    var ordered = new ArrayList<Attribute>();
    written
        .attributes()
        .forEach(old -> Optional.ofNullable(attributes.remove(old.name())).ifPresent(ordered::add));
    ordered.addAll(attributes.values());
    return Optional.of(
        written.withName(start.name()).withOperands(start.operands()).withAttributes(ordered));
  }

  private boolean isDedicatedReduction() {
    return kind == Kind.DEDICATED && written.opcode() == Opcode.ALL_REDUCE_START;
  }

  private boolean isOfStart(String attribute) {
    return isOnlyOfStart(attribute) || OF_BOTH.contains(attribute);
  }

  private boolean isOnlyOfStart(String attribute) {
    return OF_START.contains(attribute)
        || (attribute.equals(ALIASING)
            && !Set.of("fusion", "custom-call", "call").contains(stem(written)));
  }
}
