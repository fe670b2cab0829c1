package dev.dovetail.gate.symbolic;

import static java.util.stream.Collectors.joining;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.SliceAxis;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A module for four devices that moves, converts, stacks and adds tiny arrays at random, in random
 * layouts, and returns the memory of each. So few things can be made of them that many are made
 * twice.
 */
final class RandomArrays {
  private static final int MAX_ELEMENTS = 48;
  private static final List<String> GROUPS =
      List.of("{{0,1},{2,3}}", "{{0,2},{1,3}}", "[2,2]<=[4]");

  private record Array(String name, ArrayShape shape) {
    long size(int dimension) {
      return shape.dimensions().get(dimension);
    }
  }

  private final Random random;
  private final List<ElementType> types;
  private final List<Array> arrays = new ArrayList<>();
  private final StringBuilder text = new StringBuilder();
  private int lines;

  private RandomArrays(long seed, List<ElementType> types) {
    random = new Random(seed);
    this.types = types;
  }

  static HloModule module(long seed, List<ElementType> types, int steps) {
    return new RandomArrays(seed, types).write(steps);
  }

  private HloModule write(int steps) {
    ElementType type = types.getFirst();
    keep(ArrayShape.of(type, 2, 2), "parameter(0)");
    keep(ArrayShape.of(type, 6), "parameter(1)");
    keep(ArrayShape.of(type, 4), "constant({3,0,2,1})");
    keep(ArrayShape.of(type), "constant(0)");
    for (int step = 0; step < steps; step++) {
      Array array =
          arrays.get(
              random.nextBoolean()
                  ? random.nextInt(arrays.size())
                  : arrays.size() - 1 - random.nextInt(3));
      step(array);
    }
    List<Array> results = arrays.stream().map(this::flat).map(this::copy).toList();
    text.append("ROOT all = ")
        .append(new TupleShape(results.stream().<Shape>map(Array::shape).toList()))
        .append(results.stream().map(Array::name).collect(joining(",", " tuple(", ")")));
    var reducers = new StringBuilder();
    for (ElementType each : types) {
      for (String opcode : List.of("add", "maximum")) {
        reducers.append(
            "%1$s_%2$s { a = %2$s[] parameter(0) b = %2$s[] parameter(1) ROOT c = %2$s[] %1$s(a, b) }\n"
                .formatted(opcode, each.text()));
      }
    }
    return Fixtures.module("", reducers.toString(), text.toString());
  }

  private void step(Array array) {
    ElementType type = array.shape.type();
    List<Long> sizes = array.shape.dimensions();
    switch (random.nextInt(sizes.isEmpty() ? 6 : 14)) {
      case 0 -> keep(shape(type, factors(array.shape.elementCount())), "bitcast(%s)", array.name);
      case 1 -> keep(shape(type, factors(array.shape.elementCount())), "reshape(%s)", array.name);
      case 2 -> keep(shape(type, sizes), "copy(%s)", array.name);
      case 3 -> keep(shape(pick(types), sizes), "convert(%s)", array.name);
      case 4 -> {
        Array other = like(type, sizes);
        keep(
            random.nextBoolean() ? array.shape : shape(type, sizes),
            pick(List.of("add", "add", "add", "subtract", "multiply")) + "(%s, %s)",
            array.name,
            other.name);
      }
      case 5 -> {
        if (sizes.isEmpty()) {
          keep(
              shape(type, factors(pick(List.of(2L, 4L, 6L, 8L)))),
              "broadcast(%s), dimensions={}",
              array.name);
        } else {
          keep(array.shape, "all-reduce(%s), %s", array.name, reducing(type));
        }
      }
      case 6 -> {
        List<Integer> order = shuffled(sizes.size());
        keep(
            shape(type, order.stream().map(sizes::get).toList()),
            "transpose(%s), dimensions={%s}",
            array.name,
            listed(order));
      }
      case 7 -> slice(array);
      case 8, 9 -> {
        List<Long> part = partOf(sizes);
        keep(
            shape(type, part),
            "dynamic-slice(%s, %s), dynamic_slice_sizes={%s}",
            array.name,
            indices(array),
            listed(part));
      }
      case 10, 11 -> stack(array);
      case 12 -> concatenate(array);
      default -> communicate(array);
    }
  }

  private void slice(Array array) {
    List<SliceAxis> axes =
        array.shape.dimensions().stream()
            .map(size -> new SliceAxis(random.nextLong(size), size, 1 + random.nextInt(2)))
            .toList();
    keep(
        shape(array.shape.type(), axes.stream().map(SliceAxis::size).toList()),
        "slice(%s), slice={%s}",
        array.name,
        listed(
            axes.stream()
                .map(axis -> "[%d:%d:%d]".formatted(axis.start(), axis.limit(), axis.stride()))
                .toList()));
  }

  private void stack(Array first) {
    List<Long> part = partOf(first.shape.dimensions());
    Array stack = first;
    for (int writes = 1 + random.nextInt(5); writes > 0; writes--) {
      Array update = like(first.shape.type(), part);
      stack =
          keep(
              first.shape,
              "dynamic-update-slice(%s, %s, %s)",
              copy(stack).name,
              update.name,
              indices(stack));
    }
    keep(
        shape(first.shape.type(), part),
        "dynamic-slice(%s, %s), dynamic_slice_sizes={%s}",
        stack.name,
        indices(stack),
        listed(part));
  }

  private void concatenate(Array array) {
    int along = random.nextInt(array.shape.rank());
    if (2 * array.shape.elementCount() <= MAX_ELEMENTS) {
      keep(
          shape(array.shape.type(), resized(array, along, 2 * array.size(along)).dimensions()),
          "concatenate(%s, %s), dimensions={%d}",
          array.name,
          like(array.shape.type(), array.shape.dimensions()).name,
          along);
    }
  }

  private void communicate(Array array) {
    int along = random.nextInt(array.shape.rank());
    long size = array.size(along);
    if (size % 2 == 0 && random.nextBoolean()) {
      keep(
          resized(array, along, size / 2),
          "reduce-scatter(%s), dimensions={%d}, %s",
          array.name,
          along,
          reducing(array.shape.type()));
    } else if (size % 2 == 0 && random.nextBoolean()) {
      keep(
          array.shape,
          "all-to-all(%s), dimensions={%d}, channel_id=1, replica_groups=%s",
          array.name,
          along,
          pick(GROUPS));
    } else if (2 * array.shape.elementCount() <= MAX_ELEMENTS) {
      keep(
          resized(array, along, 2 * size),
          "all-gather(%s), dimensions={%d}, %s",
          array.name,
          along,
          groups());
    }
  }

  private String reducing(ElementType type) {
    return groups() + ", to_apply=" + pick(List.of("add_", "add_", "maximum_")) + type.text();
  }

  private String groups() {
    return "channel_id=1, use_global_device_ids=true, replica_groups=" + pick(GROUPS);
  }

  /** Some array with a type and sizes, by a bitcast of one that has as many elements. */
  private Array like(ElementType type, List<Long> sizes) {
    ArrayShape shape = shape(type, sizes);
    List<Array> fitting =
        arrays.stream()
            .filter(each ->
                each.shape.type() == type && each.shape.elementCount() == shape.elementCount())
            .toList();
    return fitting.isEmpty()
        ? keep(shape, "iota(), iota_dimension=0")
        : emit(shape, "bitcast(%s)", pick(fitting).name);
  }

  private String indices(Array array) {
    return listed(
        array.shape.dimensions().stream()
            .map(size ->
                emit(ArrayShape.of(ElementType.S32), "constant(%d)", random.nextLong(-1, size + 1))
                    .name)
            .toList());
  }

  private List<Long> partOf(List<Long> sizes) {
    return sizes.stream()
        .map(size -> pick(List.of(1L, size, size, 1 + random.nextLong(size))))
        .toList();
  }

  private List<Long> factors(long count) {
    var factors = new ArrayList<Long>();
    long rest = count;
    for (int more = random.nextInt(3); more > 0; more--) {
      long factor = 1L + random.nextInt(3);
      factors.add(rest % factor == 0 ? factor : 1);
      rest /= factors.getLast();
    }
    if (rest > 1 || random.nextBoolean()) {
      factors.add(random.nextInt(factors.size() + 1), rest);
    }
    return factors;
  }

  private ArrayShape shape(ElementType type, List<Long> sizes) {
    return new ArrayShape(
        type, sizes, Set.of(), Optional.of(new Layout(shuffled(sizes.size()), "")), false);
  }

  private static ArrayShape resized(Array array, int dimension, long size) {
    var sizes = new ArrayList<>(array.shape.dimensions());
    sizes.set(dimension, size);
    return new ArrayShape(array.shape.type(), sizes, Set.of(), array.shape.layout(), false);
  }

  private List<Integer> shuffled(int count) {
    var order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(order, random);
    return order;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String listed(List<?> items) {
    return items.stream().map(String::valueOf).collect(joining(","));
  }

  private Array flat(Array array) {
    return emit(
        ArrayShape.of(array.shape.type(), array.shape.elementCount()), "bitcast(%s)", array.name);
  }

  private Array copy(Array array) {
    return emit(array.shape, "copy(%s)", array.name);
  }

  private Array keep(ArrayShape shape, String operation, Object... arguments) {
    arrays.add(emit(shape, operation, arguments));
    return arrays.getLast();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not among the dependencies.
  private Array emit(ArrayShape shape, String operation, Object... arguments) {
    var array = new Array("v" + lines++, shape);
    text.append(array.name + " = " + shape + " " + operation.formatted(arguments) + "\n");
    return array;
  }
}
