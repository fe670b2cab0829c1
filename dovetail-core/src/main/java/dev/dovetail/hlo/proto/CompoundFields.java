package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ShapeProto;
import dev.dovetail.io.TextCursor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The attributes of instructions that take several fields, or that depend on the operands. */
final class CompoundFields {
  /** A field with its own three rules. */
  private record Compound(
      String name,
      BiFunction<InstructionProto, List<Shape>, Optional<String>> reader,
      BiConsumer<TextCursor, InstructionProto.Builder> writer,
      Consumer<InstructionProto.Builder> eraser)
      implements Field {
    @Override
    public Optional<String> read(Message message, List<Shape> operands) {
      return reader.apply((InstructionProto) message, operands);
    }

    @Override
    public void write(TextCursor value, Message.Builder message) {
      reset(message);
      writer.accept(value, (InstructionProto.Builder) message);
    }

    @Override
    public void reset(Message.Builder message) {
      eraser.accept((InstructionProto.Builder) message);
    }
  }

  private static final Syntax<List<List<Long>>> SLICES = Syntax.LONGS.list("{", ",", "}");
  private static final Syntax<List<ShapeProto>> LAYOUTS = Shapes.SYNTAX.list("{", ", ", "}");

  static final Field GROUPS = groups(true);
  static final Field GROUPS_IF_GIVEN = groups(false);

  static final Field OPERAND_LAYOUTS =
      new Compound(
          "operand_layout_constraints",
          (call, _) ->
              printIf(call.getConstrainLayout(), () -> LAYOUTS.print(call.getOperandLayoutsList())),
          (text, call) -> call.setConstrainLayout(true).addAllOperandLayouts(LAYOUTS.parse(text)),
          call -> call.clearConstrainLayout().clearOperandLayouts());

  /** Of a permute in place. The proto runs the slices together. */
  static final Field SLICE_SIZES =
      new Compound(
          "slice_sizes",
          (permute, operands) ->
              printIf(
                  permute.getDynamicSliceSizesCount() > 0,
                  () -> SLICES.print(slices(permute.getDynamicSliceSizesList(), operands))),
          (text, permute) -> SLICES.parse(text).forEach(permute::addAllDynamicSliceSizes),
          InstructionProto.Builder::clearDynamicSliceSizes);

  /** What XLA had until JAX 0.10. Every other type follows from the operands. */
  static final Field COMPARISON_TYPE =
      new Compound(
          "type",
          (compare, _) -> Optional.of(compare.getComparisonType()).filter("TOTALORDER"::equals),
          (text, compare) -> compare.setComparisonType(text.word()),
          InstructionProto.Builder::clearComparisonType);

  static final Field COMPARISON_ORDER =
      new Compound(
          "order",
          (compare, operands) ->
              Optional.of(compare.getComparisonOrder())
                  .filter(order -> order.equals("TOTAL") && holdFloats(operands)),
          (text, compare) -> compare.setComparisonOrder(text.word()),
          InstructionProto.Builder::clearComparisonOrder);

  static final Field SHUFFLE_MODE =
      new Compound(
          "mode",
          (shuffle, _) -> printIf(shuffle.getShuffle().hasRotate(), () -> "rotate"),
          (text, shuffle) -> {
            text.expect("rotate");
            shuffle.getShuffleBuilder().getRotateBuilder();
          },
          _ -> {});

  static final Field DOMAIN =
      new Compound(
          "domain",
          (domain, _) ->
              printIf(
                  domain.hasDomainEntry() && domain.hasDomainExit(),
                  () ->
                      "{kind=\"sharding\", entry="
                          + Shardings.SYNTAX.print(domain.getDomainExit())
                          + ", exit="
                          + Shardings.SYNTAX.print(domain.getDomainEntry())
                          + "}"),
          (text, domain) -> {
            // XLA names the two sides the other way round in its proto.
            List.of("{", "kind", "=", "\"sharding\"", ",", "entry", "=").forEach(text::expect);
            domain.setDomainExit(Shardings.SYNTAX.parse(text));
            List.of(",", "exit", "=").forEach(text::expect);
            domain.setDomainEntry(Shardings.SYNTAX.parse(text));
            text.expect("}");
          },
          domain -> domain.clearDomainEntry().clearDomainExit());

  private CompoundFields() {}

  private static Field groups(boolean isAlwaysPrinted) {
    return new Compound(
        "replica_groups",
        (collective, _) ->
            Optional.of(Communication.groups(collective))
                .filter(text -> isAlwaysPrinted || !text.equals("{}")),
        Communication::setGroups,
        collective -> collective.clearGroups().clearEarlyGroups());
  }

  private static Optional<String> printIf(boolean isPresent, Supplier<String> text) {
    return isPresent ? Optional.of(text.get()) : Optional.empty();
  }

  private static boolean holdFloats(List<Shape> operands) {
    return !operands.isEmpty()
        && operands.getFirst() instanceof ArrayShape array
        && (array.type().isFloatingPoint() || array.type().isComplex());
  }

  /** Each list of start indices is one slice, with a size for each index. */
  private static List<List<Long>> slices(List<Long> sizes, List<Shape> operands) {
    var slices = new ArrayList<List<Long>>();
    int next = 0;
    for (int rank : operands.size() == 4 ? ranks(operands.get(2)) : List.<Integer>of()) {
      slices.add(sizes.subList(Math.min(next, sizes.size()), Math.min(next + rank, sizes.size())));
      next += rank;
    }
    return next == sizes.size() ? slices : List.of(sizes);
  }

  private static List<Integer> ranks(Shape starts) {
    return starts instanceof TupleShape(List<Shape> elements)
            && elements.stream().allMatch(TupleShape.class::isInstance)
        ? elements.stream().flatMap(element -> ranks(element).stream()).toList()
        : List.of(starts.leafCount());
  }
}
