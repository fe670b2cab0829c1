package dev.dovetail.fuzz;

import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The text of one computation, as it grows. Names are unique in the module. */
final class Lines {
  private final ModuleWriter module;
  private final StringBuilder text = new StringBuilder();

  Lines(ModuleWriter module) {
    this.module = module;
  }

  /** Adds an instruction such as {@code add(a, b)}, and gives its name. */
  String add(String shape, String operation) {
    String name = module.name(operation.substring(0, operation.indexOf('(')).replace('-', '_'));
    text.append("  ")
        .append(name)
        .append(" = ")
        .append(shape)
        .append(' ')
        .append(operation)
        .append('\n');
    return name;
  }

  String add(String shape, String opcode, String... operands) {
    return add(shape, applied(opcode, operands));
  }

  String scalar(int value) {
    return add("s32[]", "constant(" + value + ")");
  }

  String filled(int elements, String scalar) {
    return add(array(elements), "broadcast(" + scalar + "), dimensions={}");
  }

  String head(int elements, String array) {
    return add(array(elements), "slice(" + array + "), slice={[0:" + elements + "]}");
  }

  String element(String shape, String tuple, int index) {
    return add(shape, "get-tuple-element(" + tuple + "), index=" + index);
  }

  /** This device's entry in a table. */
  String ofDevice(IntUnaryOperator entry) {
    int devices = module.program.devices();
    String table = constant(IntStream.range(0, devices).map(entry));
    String id = add("u32[]", "partition-id()");
    String own = add("s32[1]", applied("dynamic-slice", table, id) + ", dynamic_slice_sizes={1}");
    return add("s32[]", "reshape", own);
  }

  String constant(IntStream values) {
    List<Integer> list = values.boxed().toList();
    return add(array(list.size()), "constant(" + braces(list) + ")");
  }

  /** Ends the computation, whose last instruction is its root, and gives its name. */
  String end(String role) {
    text.insert(text.lastIndexOf("\n", text.length() - 2) + 3, "ROOT ");
    return module.define(role, text);
  }

  static String applied(String opcode, String... operands) {
    return opcode + "(" + String.join(", ", operands) + ")";
  }

  static String tuple(String... shapes) {
    return applied("", shapes);
  }

  static String array(int elements) {
    return "s32[" + elements + "]";
  }

  static String braces(List<?> list) {
    return list.toString().replace('[', '{').replace(']', '}').replace(" ", "");
  }
}
