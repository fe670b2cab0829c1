package dev.dovetail.plan.follow;

import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A value that only constants and device ids decide, such as a device's place along one axis of a
 * mesh. Devices agree on it wherever it comes out equal, although their ids differ.
 */
public final class DeviceValues {
  /** Indices and offsets are small; a larger array is not worth computing for every device. */
  private static final int MOST_COMPUTED_ELEMENTS = 64;

  private final Agreement agreement;
  private final IntArray[] bySet;

  private DeviceValues(Agreement agreement, IntArray[] bySet) {
    this.agreement = agreement;
    this.bySet = bySet;
  }

  static DeviceValues of(int deviceCount, IntFunction<IntArray> value) {
    IntArray[] byDevice = IntStream.range(0, deviceCount).mapToObj(value).toArray(IntArray[]::new);
    return new DeviceValues(
        Agreement.by(deviceCount, device -> byDevice[device]),
        Arrays.stream(byDevice).distinct().toArray(IntArray[]::new));
  }

  /** The same on every device. */
  static DeviceValues uniform(Agreement everywhere, IntArray value) {
    return new DeviceValues(everywhere, new IntArray[] {value});
  }

  /** The result of an instruction on such values; empty if it is not evaluated. */
  static Optional<DeviceValues> after(Instruction instruction, List<DeviceValues> operands) {
    if (operands.isEmpty()
        || !(instruction.shape() instanceof ArrayShape result)
        || result.elementCount() > MOST_COMPUTED_ELEMENTS) {
      return Optional.empty();
    }
    // A copy may have changed the layout that the values remember, and a bitcast follows it.
    if (instruction.opcode() == Opcode.BITCAST
        && operands.getFirst().bySet[0].shape().dimensions().stream()
                .filter(size -> size > 1)
                .count()
            > 1) {
      return Optional.empty();
    }
    IntOperations.Kernel kernel =
        IntOperations.of(
            instruction, operands.stream().<Shape>map(each -> each.bySet[0].shape()).toList());
    if (kernel == null) {
      return Optional.empty();
    }
    IntFunction<IntArray> value =
        device ->
            kernel.apply(
                operands.stream()
                    .map(each -> each.bySet[each.agreement.setOf(device)])
                    .toArray(IntArray[]::new));
    Agreement first = operands.getFirst().agreement;
    return Optional.of(
        operands.stream().allMatch(each -> each.bySet.length == 1)
            ? uniform(first, value.apply(0))
            : of(first.deviceCount(), value));
  }

  Agreement agreement() {
    return agreement;
  }
}
