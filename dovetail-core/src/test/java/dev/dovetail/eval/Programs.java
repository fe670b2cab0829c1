package dev.dovetail.eval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Runs small modules through the evaluator. */
final class Programs {
  static final Surroundings DEVICE = new Surroundings(2, 5);

  private Programs() {}

  /** A module of some computations and an entry with these instructions. */
  static HloModule module(String callees, String entry) {
    return Dovetail.parse("HloModule test\n" + callees + "\nENTRY main {\n" + entry + "\n}\n");
  }

  /** The value of an entry that has no parameters. */
  static Value run(String callees, String entry) {
    HloModule module = module(callees, entry);
    return run(new Evaluator(module), module.entry(), List.of());
  }

  /** Runs a computation, and holds each result to its instruction's shape and layout. */
  static Value run(Evaluator evaluator, Computation computation, List<? extends Value> arguments) {
    var values = new Value[computation.size()];
    for (int number = 0; number < arguments.size(); number++) {
      values[computation.parameterId(number)] = arguments.get(number);
    }
    for (int id = 0; id < values.length; id++) {
      if (values[id] == null) {
        List<Value> operands =
            Arrays.stream(computation.operandIds(id)).mapToObj(from -> values[from]).toList();
        values[id] = evaluator.evaluate(computation, id, operands, DEVICE);
        assertThat(values[id].shape()).isEqualTo(computation.instruction(id).shape());
      }
    }
    return values[computation.rootId()];
  }

  /** A random value for each parameter. */
  static List<Value> randomArguments(Computation computation) {
    var arguments = new ArrayList<Value>();
    for (int number = 0; number < computation.parameterCount(); number++) {
      var shape = (ArrayShape) computation.instruction(computation.parameterId(number)).shape();
      arguments.add(RandomValues.of(shape, number));
    }
    return arguments;
  }

  /** A constant, as in {@code array("f32[2]", "{1,2}")}. */
  static ArrayValue array(String shape, String literal) {
    return (ArrayValue) run("", "ROOT c = " + shape + " constant(" + literal + ")");
  }

  /** The elements of all arrays, each in row-major order. */
  static double[] numbers(Value value) {
    return value.leaves().stream()
        .flatMapToDouble(
            array -> LongStream.range(0, array.shape().elementCount()).mapToDouble(array::doubleAt))
        .toArray();
  }
}
