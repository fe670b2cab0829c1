package dev.dovetail.runtime;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.io.TextCursor;
import dev.dovetail.runtime.transport.Appointment;
import java.util.List;
import java.util.stream.IntStream;

/** The four-operand permute, which sends slices of its input into slices of its second operand. */
final class SlicedPermute {
  private SlicedPermute() {}

  static boolean describes(Instruction operation) {
    return operation.opcode() == Opcode.COLLECTIVE_PERMUTE && Keys.SLICE_SIZES.isIn(operation);
  }

  static void run(
      Instruction permute, List<Value> operands, ArrayValue result, Appointment appointment) {
    Attribute listed = Keys.SLICE_SIZES.required(permute);
    var cursor = new TextCursor(listed.value(), listed.position(), listed.name());
    List<List<Long>> sizes = cursor.list("{", "}", () -> cursor.list("{", "}", cursor::integer));
    ArrayValue input = operands.getFirst().leaves().getFirst();
    int rank = result.shape().rank();
    boolean fits =
        input.shape().rank() == rank
            && operands.stream()
                .skip(2)
                .allMatch(offsets -> offsets.leaves().size() == rank * sizes.size())
            && sizes.stream()
                .allMatch(size ->
                    size.size() == rank
                        && IntStream.range(0, rank)
                            .allMatch(d ->
                                size.get(d) >= 0
                                    && size.get(d)
                                        <= Math.min(
                                            input.shape().dimensions().get(d),
                                            result.shape().dimensions().get(d))));
    if (!fits) {
      throw new InvalidInputException(
          listed.position(),
          permute + " needs slices that fit its arrays, and an offset for each dimension of each");
    }
    List<ArrayValue> outgoing = slices(result, sizes);
    List<ArrayValue> incoming = slices(result, sizes);
    for (int i = 0; i < sizes.size(); i++) {
      ArrayValue.copyRegion(
          input,
          start(operands.get(2), i, input, sizes.get(i)),
          outgoing.get(i),
          new long[rank],
          array(sizes.get(i)));
    }
    Payload.store(operands.get(1), List.of(result));
    if (appointment.transfer(
        outgoing.stream().map(ArrayValue::data).toList(),
        incoming.stream().map(ArrayValue::data).toList())) {
      for (int i = 0; i < sizes.size(); i++) {
        ArrayValue.copyRegion(
            incoming.get(i),
            new long[rank],
            result,
            start(operands.get(3), i, result, sizes.get(i)),
            array(sizes.get(i)));
      }
    }
  }

  private static List<ArrayValue> slices(ArrayValue of, List<List<Long>> sizes) {
    return sizes.stream()
        .map(size -> ArrayValue.allocate(ArrayShape.of(of.shape().type(), size)))
        .toList();
  }

  /** Offsets are clamped, as a dynamic slice's are. */
  private static long[] start(Value offsets, int slice, ArrayValue within, List<Long> size) {
    return IntStream.range(0, size.size())
        .mapToLong(d ->
            Math.clamp(
                offsets.leaves().get(slice * size.size() + d).longAt(0),
                0,
                within.shape().dimensions().get(d) - size.get(d)))
        .toArray();
  }

  private static long[] array(List<Long> numbers) {
    return numbers.stream().mapToLong(Long::longValue).toArray();
  }
}
