package dev.dovetail.fuzz;

import static dev.dovetail.fuzz.Lines.applied;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One computation of a {@link TrainingStep}, spelled as XLA's GPU compiler would leave it. */
final class StepScope {
  private static final String INDEX = "s32[]";
  private static final String START_CONFIG =
      (", backend_config={'operation_queue_id':'0','collective_backend_config':{'is_sync':false,"
              + "'communication_domain':'COLLECTIVE_COMMUNICATION_DOMAIN_UNSPECIFIED'}}")
          .replace('\'', '"');

  record Array(String name, String shape) {}

  /** A loop's counter, which is {@code first + step * iteration}, under its variable's name. */
  record Counter(String variable, int first, int step) {}

  /**
   * The row {@code first + step * iteration} of a stack.
   *
   * @param depth of the loop whose iterations count, from the innermost
   */
  record Row(int depth, int first, int step) {}

  private final ModuleWriter module;
  private final Dice dice;
  private final Arrangement arrays;
  private final List<Counter> counters;
  private final Lines lines;
  private final Map<String, Array> variables = new LinkedHashMap<>();
  private final List<String> kernels = new ArrayList<>();
  private int inFlight;

  StepScope(ModuleWriter module, Dice dice, Arrangement arrays, List<Counter> innermostFirst) {
    this.module = module;
    this.dice = dice;
    this.arrays = arrays;
    counters = innermostFirst;
    lines = new Lines(module);
  }

  int depth() {
    return counters.size();
  }

  Array get(String variable) {
    return variables.get(variable);
  }

  void set(String variable, Array value) {
    variables.put(variable, value);
  }

  void forget(String variable) {
    variables.remove(variable);
  }

  Array add(String shape, String operation) {
    return new Array(lines.add(shape, operation), shape);
  }

  Array copy(Array array) {
    return add(array.shape, applied("copy", array.name));
  }

  Array bitcast(String shape, Array array) {
    return add(shape, applied("bitcast", array.name));
  }

  Array element(String shape, Array tuple, int index) {
    return new Array(lines.element(shape, tuple.name, index), shape);
  }

  Array tuple(List<Array> elements) {
    return add(tupleShape(elements), applied("tuple", names(elements)));
  }

  String end(String role) {
    return lines.end(role);
  }

  Array fusion(String shape, List<Array> operands, BiFunction<Lines, String[], String> body) {
    String fused =
        module.computation(
            "fused",
            operands.stream().map(Array::shape).toList(),
            (inner, parameters) -> {
              var _ = body.apply(inner, parameters);
            });
    Array kernel =
        add(shape, applied("fusion", names(operands)) + ", kind=kLoop, calls=" + fused + edge());
    kernels.add(kernel.name);
    return kernel;
  }

  /**
   * Starts a collective, and gives what awaits its result. An all-reduce overwrites its operands.
   */
  Supplier<Array> start(
      String opcode, List<Array> operands, List<String> results, List<List<Integer>> groups) {
    String shape =
        results.size() == 1 ? results.getFirst() : Lines.tuple(results.toArray(String[]::new));
    String attributes =
        ", channel_id=%d, replica_groups=%s, use_global_device_ids=true"
                .formatted(module.number(), Lines.braces(groups))
            + (opcode.equals("all-reduce") ? "" : ", dimensions={" + arrays.longDimension() + "}")
            + (opcode.equals("all-gather") ? "" : ", to_apply=" + reducer());
    if (inFlight == 0 && dice.oneIn(6)) {
      Array plain = add(shape, applied(opcode, names(operands)) + attributes + edge());
      return () -> plain;
    }
    String work =
        module.computation(
            "work",
            operands.stream().map(Array::shape).toList(),
            (inner, parameters) -> inner.add(shape, applied(opcode, parameters) + attributes));
    String aliasing =
        IntStream.range(0, operands.size())
            .mapToObj(i -> (operands.size() == 1 ? "{1}" : "{1," + i + "}") + ": (" + i + ", {})")
            .collect(Collectors.joining(", ", ", output_to_operand_aliasing={", "}"));
    Array start =
        add(
            Lines.tuple(tupleShape(operands), shape),
            applied("async-start", names(operands))
                + ", calls="
                + work
                + (opcode.equals("all-reduce") ? aliasing : "")
                + edge()
                + START_CONFIG);
    inFlight++;
    return () -> {
      inFlight--;
      return add(shape, applied("async-done", start.name));
    };
  }

  /** A copy in a scheduling group, which keeps the loops around it rolled. */
  Array pinned(Array array) {
    String group = "_scheduling_group_id=\"" + module.number() + "\"";
    return add(array.shape, applied("copy", array.name) + ", frontend_attributes={" + group + "}");
  }

  String reducer() {
    return module.reducer("add", arrays.scalar());
  }

  /** A row of a stack as a matrix, perhaps of another type. */
  Array load(Array stack, int length, Row row, String type, boolean hasOffsets) {
    String shape = arrays.stack(type, 1, length);
    Array slice =
        fusion(
            shape,
            List.of(stack, counter(row)),
            (at, in) -> {
              String zero = at.scalar(0);
              String read =
                  at.add(
                      arrays.stack(arrays.type(), 1, length),
                      applied("dynamic-slice", in[0], index(at, in[1], row), zero, zero)
                          + ", dynamic_slice_sizes={1,"
                          + arrays.sizes(length)
                          + "}"
                          + (hasOffsets ? offsets(row, length) : ""));
              return type.equals(arrays.type()) ? read : at.add(shape, "convert", read);
            });
    return bitcast(arrays.matrix(type, length), slice);
  }

  /** Overwrites a row of a stack in place. */
  Array store(Array stack, int length, Row row, Array matrix) {
    boolean computes = dice.oneIn(3);
    return fusion(
        stack.shape,
        List.of(stack, matrix, counter(row)),
        (at, in) -> {
          String value = computes ? at.add(matrix.shape, "add", in[1], in[1]) : in[1];
          String update = at.add(arrays.stack(arrays.type(), 1, length), "bitcast", value);
          String zero = at.scalar(0);
          return at.add(
              stack.shape,
              applied("dynamic-update-slice", in[0], update, index(at, in[2], row), zero, zero)
                  + (dice.oneIn(5) ? "" : offsets(row, length)));
        });
  }

  /**
   * Repeats a body on all variables. It must leave each as it was, or make its next value after the
   * last read of its first.
   */
  void loop(int trips, Consumer<StepScope> body) {
    int step = dice.among(List.of(1, 1, 1, 1, -1, -1, 2));
    var counter =
        new Counter("counter" + depth(), step < 0 ? trips - 1 : dice.oneIn(5) ? 3 : 0, step);
    var state = new LinkedHashMap<String, Array>();
    state.put(counter.variable, copy(add(INDEX, "constant(" + counter.first + ")")));
    state.putAll(variables);
    Array initial = tuple(List.copyOf(state.values()));
    List<String> order = List.copyOf(state.keySet());

    var inside = new ArrayList<>(counters);
    inside.addFirst(counter);
    var inner = new StepScope(module, dice, arrays, inside);
    Array parameter = inner.add(initial.shape, "parameter(0)");
    order.forEach(name ->
        inner.set(name, inner.element(state.get(name).shape, parameter, order.indexOf(name))));
    Map<String, Array> entering = Map.copyOf(inner.variables);
    body.accept(inner);
    inner.set(
        counter.variable,
        inner.fusion(
            INDEX,
            List.of(entering.get(counter.variable)),
            (at, in) -> at.add(INDEX, "add", in[0], at.scalar(step))));
    inner.tuple(order.stream().map(inner::get).toList());

    Array loop =
        add(
            initial.shape,
            applied("while", initial.name)
                + ", condition="
                + condition(initial.shape, counter.first + step * trips, step)
                + ", body="
                + inner.end("body")
                + edge()
                + (dice.oneIn(6) ? "" : annotations(trips, counter)));
    for (String name : order.subList(1, order.size())) {
      if (!inner.get(name).equals(entering.get(name)) || dice.oneIn(2)) {
        set(name, element(state.get(name).shape, loop, order.indexOf(name)));
      }
    }
  }

  private String condition(String state, int end, int step) {
    return module.computation(
        "condition",
        List.of(state),
        (at, in) ->
            at.add(
                "pred[]",
                applied("compare", at.element(INDEX, in[0], 0), at.scalar(end))
                    + (step > 0 ? ", direction=LT" : ", direction=GT")));
  }

  private static String annotations(int trips, Counter counter) {
    return (", backend_config={'known_trip_count':{'n':'%d'},'known_init_step':{'init':'%d',"
            + "'step':'%d'},'known_induction_variable':{'tuple_index':'0'}}")
        .formatted(trips, counter.first, counter.step)
        .replace('\'', '"');
  }

  private Array counter(Row row) {
    return get(counters.get(row.depth).variable);
  }

  private String index(Lines at, String value, Row row) {
    Counter counter = counters.get(row.depth);
    String iteration =
        counter.first == 0 ? value : at.add(INDEX, "subtract", value, at.scalar(counter.first));
    if (counter.step != 1) {
      iteration = at.add(INDEX, "divide", iteration, at.scalar(counter.step));
    }
    return row.first == 0 && row.step == 1
        ? iteration
        : at.add(INDEX, row.step > 0 ? "add" : "subtract", at.scalar(row.first), iteration);
  }

  /** In the spelling of one version of XLA or of the next. */
  private String offsets(Row row, int length) {
    int rowBytes = length * Arrangement.SHORT * Integer.BYTES;
    String figures =
        "'byte_offset':'%d','byte_stride':'%d'"
            .formatted(row.first * rowBytes, row.step * rowBytes);
    return ", backend_config={'dynamic_slice_config':{'loop_index':'%d',%s}}"
        .formatted(
            row.depth,
            module.program.seed() % 5 == 0
                ? figures
                : "'byte_offset':'0','byte_stride':'0','linear':{" + figures + "}")
        .replace('\'', '"');
  }

  private String edge() {
    return !kernels.isEmpty() && dice.oneIn(25)
        ? ", control-predecessors={" + dice.among(kernels) + "}"
        : "";
  }

  private static String[] names(List<Array> arrays) {
    return arrays.stream().map(Array::name).toArray(String[]::new);
  }

  private static String tupleShape(List<Array> elements) {
    return Lines.tuple(elements.stream().map(Array::shape).toArray(String[]::new));
  }
}
