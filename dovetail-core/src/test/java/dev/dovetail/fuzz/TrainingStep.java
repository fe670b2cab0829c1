package dev.dovetail.fuzz;

import static dev.dovetail.fuzz.Arrangement.LONG;
import static dev.dovetail.fuzz.Lines.applied;

import dev.dovetail.Dovetail;
import dev.dovetail.fuzz.StepScope.Array;
import dev.dovetail.fuzz.StepScope.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A random program of the form that the rewrites look for, with the near misses that must stop
 * them.
 *
 * <pre>
 * some times {
 *   for each layer { save x; gather its weights; x = f(x, weights) }
 *   for each layer, backwards { gather them again; x = g(x, saved, weights); scatter gradients }
 * }
 * weights += gradients
 * </pre>
 *
 * No number is negative or grows large, so whole ones add up exactly in any order.
 */
final class TrainingStep {
  private static final String X = "x";
  private static final String SAVED = "saved";
  private static final String TABLE = "table";
  private static final String LOSS = "loss";
  private static final String SUM = "sum";
  private static final int MODULUS = 61;
  private static final String PRODUCT =
      (", custom_call_target='__cublas$lt$matmul', output_to_operand_aliasing={{0}: (2, {})},"
              + " backend_config={'gemm_backend_config':{'alpha_real':1,'beta':1,"
              + "'epilogue':'DEFAULT','dot_dimension_numbers':{'lhs_contracting_dimensions':['1'],"
              + "'rhs_contracting_dimensions':['0']}}}")
          .replace('\'', '"');

  private enum Narrowing {
    NONE,
    BEFORE_GATHER,
    AFTER_GATHER
  }

  /** A sharded argument. */
  private record Weight(String name, List<List<Integer>> groups, Narrowing narrowing) {
    int length() {
      return LONG / groups.getFirst().size();
    }

    String gradient() {
      return name + " gradient";
    }
  }

  /** Something that a layer does: it starts its collective, and gives what takes up the result. */
  private interface Part extends Supplier<Runnable> {}

  private final Dice dice;
  private final Arrangement arrays;
  private final List<Weight> weights;
  private final Weight second;
  private final Weight table;
  private final List<List<Integer>> sumGroups;
  private final boolean editsWeights;
  private final boolean staysRolled;

  private TrainingStep(Dice dice) {
    this.dice = dice;
    arrays = Arrangement.of(dice);
    Weight first = weight("first", arrays.groups(dice));
    second = weight("second", dice.oneIn(3) ? arrays.groups(dice) : first.groups);
    weights = dice.oneIn(3) ? List.of(first, second) : List.of(first);
    table = weight(TABLE, arrays.groups(dice));
    sumGroups = arrays.groups(dice);
    editsWeights = dice.oneIn(6);
    staysRolled = dice.oneIn(4);
  }

  static Subject subject(long seed) {
    var dice = new Dice(seed);
    var step = new TrainingStep(dice);
    var program =
        new Program(seed, step.arrays.devices(), true, 1, dice.below(16), 0, false, List.of());
    return new Subject(
        program, Dovetail.parse(ModuleWriter.text(program, step::entry)), false, false);
  }

  private Weight weight(String name, List<List<Integer>> groups) {
    return new Weight(name, groups, dice.among(Narrowing.values()));
  }

  private void entry(ModuleWriter module) {
    var scope = new StepScope(module, dice, arrays, List.of());
    List<String> arguments = List.of(X, weights.getFirst().name, second.name, TABLE);
    List<String> shapes =
        List.of(
            arrays.matrix(),
            arrays.stack(weights.getFirst().length()),
            arrays.stack(second.length()),
            arrays.matrix(arrays.type(), table.length()));
    for (int number = 0; number < arguments.size(); number++) {
      Array argument = scope.add(shapes.get(number), "parameter(" + number + ")");
      boolean isIdle = number == 2 && !weights.contains(second);
      boolean needsCopy =
          (number == 0 || editsWeights || isIdle) && !module.program.donates(number);
      scope.set(arguments.get(number), needsCopy ? scope.copy(argument) : argument);
    }
    scope.set(LOSS, filled(scope, arrays.scalar()));
    scope.set(SUM, filled(scope, arrays.matrix()));
    weights.forEach(
        each -> scope.set(each.gradient(), filled(scope, scope.get(each.name).shape())));
    extras(scope, new ArrayList<>());
    if (arrays.layers() == 2 && dice.oneIn(5)) {
      scope.loop(dice.oneIn(8) ? 1 : 2, this::forwardAndBackward);
    } else {
      forwardAndBackward(scope);
    }
    extras(scope, new ArrayList<>());
    for (Weight each : weights) {
      accumulate(scope, each.name, scope.get(each.gradient()));
    }
    accumulate(scope, TABLE, scope.copy(scope.get(TABLE)));
    scope.set(X, mixed(scope, scope.get(X), scope.get(SUM)));
    scope.tuple(Stream.concat(arguments.stream(), Stream.of(LOSS)).map(scope::get).toList());
    scope.end(ModuleWriter.ENTRY);
  }

  private void forwardAndBackward(StepScope scope) {
    scope.set(SAVED, filled(scope, arrays.stack(LONG)));
    layers(scope, 1, this::forward);
    if (editsWeights) {
      edit(scope, dice.among(List.of(TABLE, weights.getFirst().name)));
    }
    extras(scope, new ArrayList<>());
    if (!dice.oneIn(8)) {
      layers(scope, dice.oneIn(8) ? 1 : -1, this::backward);
    }
    if (dice.oneIn(6)) {
      accumulate(scope, LOSS, total(scope, scope.get(SAVED), "{0,1,2}"));
    }
    scope.forget(SAVED);
    settle(scope);
  }

  /** A loop over the layers, now and then over only some. */
  private void layers(StepScope scope, int direction, BiConsumer<StepScope, Row> layer) {
    int trips = dice.oneIn(5) ? dice.below(arrays.layers()) : arrays.layers();
    int lowest = dice.below(arrays.layers() - trips + 1);
    var row = new Row(0, direction > 0 ? lowest : lowest + trips - 1, direction);
    scope.loop(
        trips,
        body -> {
          if (staysRolled && !dice.oneIn(4)) {
            body.set(X, body.pinned(body.get(X)));
            gather(body, table, arrays.type(), List.of(body.get(TABLE))).run();
          }
          layer.accept(body, row);
          settle(body);
        });
  }

  private void forward(StepScope scope, Row row) {
    if (dice.oneIn(10)) {
      absorb(scope, scope.load(scope.get(SAVED), LONG, row, arrays.type(), true));
    }
    scope.set(SAVED, scope.store(scope.get(SAVED), LONG, row, scope.get(X)));
    extras(scope, gathers(scope, row));
  }

  private void backward(StepScope scope, Row row) {
    absorb(scope, scope.load(scope.get(SAVED), LONG, row, arrays.type(), !dice.oneIn(4)));
    extras(scope, gathers(scope, row));
    var scatters = new ArrayList<Part>();
    for (List<Weight> together : combinations()) {
      scatters.add(() -> scatter(scope, together, row));
    }
    run(scatters);
  }

  private List<List<Weight>> combinations() {
    return weights.getFirst().groups.equals(second.groups) && dice.oneIn(2)
        ? List.of(weights)
        : weights.stream().map(List::of).toList();
  }

  private List<Part> gathers(StepScope scope, Row layer) {
    var parts = new ArrayList<Part>();
    for (List<Weight> together : combinations()) {
      // A row that goes by the outer loop is invariant in the inner one.
      Row row = scope.depth() > 1 && dice.oneIn(6) ? new Row(1, 0, 1) : layer;
      Weight model = together.getFirst();
      String type =
          model.narrowing == Narrowing.BEFORE_GATHER ? arrays.narrowType() : arrays.type();
      parts.add(() ->
          gather(
              scope,
              model,
              type,
              together.stream()
                  .map(one ->
                      scope.load(scope.get(one.name), one.length(), row, type, !dice.oneIn(8)))
                  .toList()));
    }
    return parts;
  }

  private Runnable gather(StepScope scope, Weight weight, String type, List<Array> shards) {
    String whole = arrays.matrix(type, LONG);
    Supplier<Array> done =
        scope.start("all-gather", shards, Collections.nCopies(shards.size(), whole), weight.groups);
    return () -> {
      for (Array gathered : pieces(scope, done.get(), whole, shards.size())) {
        boolean narrows = weight.narrowing == Narrowing.AFTER_GATHER && type.equals(arrays.type());
        String narrow = arrays.matrix(arrays.narrowType(), LONG);
        absorb(
            scope,
            narrows
                ? scope.fusion(narrow, List.of(gathered), (at, in) -> at.add(narrow, "convert", in))
                : gathered);
        if (dice.oneIn(12)) {
          absorb(scope, gathered);
        } else if (type.equals(arrays.type()) && dice.oneIn(12)) {
          absorb(scope, patched(scope, gathered));
        }
      }
    };
  }

  private Runnable scatter(StepScope scope, List<Weight> together, Row row) {
    Weight model = together.getFirst();
    String shard = arrays.matrix(arrays.type(), model.length());
    Supplier<Array> done =
        scope.start(
            "reduce-scatter",
            together.stream().map(_ -> mixed(scope, scope.get(X), scope.get(X))).toList(),
            Collections.nCopies(together.size(), shard),
            model.groups);
    return () -> {
      List<Array> shards = pieces(scope, done.get(), shard, together.size());
      for (int i = 0; i < shards.size(); i++) {
        String gradient = together.get(i).gradient();
        Array value = shards.get(i);
        if (dice.oneIn(scope.depth() > 1 ? 2 : 8)) {
          value =
              sum(
                  scope,
                  scope.load(scope.get(gradient), model.length(), row, arrays.type(), true),
                  value);
        }
        scope.set(gradient, scope.store(scope.get(gradient), model.length(), row, value));
      }
    };
  }

  /** Runs some parts, with a few more among them. */
  private void extras(StepScope scope, List<Part> parts) {
    for (int count = dice.among(List.of(0, 0, 0, 1, 1, 2)); count > 0; count--) {
      parts.add(dice.below(parts.size() + 1), extra(scope));
    }
    run(parts);
  }

  private Part extra(StepScope scope) {
    return switch (dice.below(8)) {
      case 0, 1 -> () -> gather(scope, table, arrays.type(), List.of(scope.get(TABLE)));
      case 2, 3 -> () -> addToLoss(scope);
      case 4 ->
          () -> {
            Supplier<Array> done =
                allReduce(scope, List.of(mixed(scope, scope.get(X), scope.get(X))), sumGroups);
            return () -> {
              accumulate(scope, SUM, done.get());
              if (dice.oneIn(6)) {
                absorb(scope, scope.get(SUM));
              }
            };
          };
      case 5 ->
          () -> {
            Supplier<Array> done =
                allReduce(scope, List.of(scope.copy(scope.get(X))), arrays.groups(dice));
            return () -> absorb(scope, done.get());
          };
      case 6 -> () -> () -> multiply(scope);
      default -> () -> () -> patchState(scope);
    };
  }

  private Runnable addToLoss(StepScope scope) {
    List<Array> terms =
        IntStream.range(0, dice.oneIn(4) ? 2 : 1)
            .mapToObj(_ -> total(scope, scope.get(X), "{0,1}"))
            .toList();
    Supplier<Array> done = allReduce(scope, terms, sumGroups);
    return () ->
        pieces(scope, done.get(), arrays.scalar(), terms.size())
            .forEach(term -> accumulate(scope, LOSS, term));
  }

  /** Each part starts just ahead of its use, or all start first. */
  private void run(List<Part> parts) {
    if (dice.oneIn(2)) {
      parts.forEach(part -> part.get().run());
    } else {
      parts.stream().map(Part::get).toList().forEach(Runnable::run);
    }
  }

  /** A library's product, which overwrites a copy of its addend. */
  private void multiply(StepScope scope) {
    if (arrays.isTransposed() || !arrays.type().equals("f32")) {
      return;
    }
    Array factor = scope.add("f32[2,2]{1,0}", "constant({{1, 2}, {0, 1}})");
    Array addend = scope.copy(scope.get(dice.among(List.of(X, SUM))));
    Array product =
        scope.add(
            Lines.tuple(arrays.matrix(), "s8[16]{0}"),
            applied("custom-call", scope.get(X).name(), factor.name(), addend.name()) + PRODUCT);
    absorb(scope, scope.element(arrays.matrix(), product, 0));
  }

  /** Updates a part of x, on a copy if the old value is read later. */
  private void patchState(StepScope scope) {
    Array old = scope.get(X);
    if (dice.oneIn(2)) {
      scope.set(X, mixed(scope, patched(scope, scope.copy(old)), old));
    } else {
      Array earlier = mixed(scope, old, old);
      scope.set(X, mixed(scope, patched(scope, old), earlier));
    }
  }

  private Array patched(StepScope scope, Array array) {
    int rank = array.shape().split("\\[|\\]", -1)[1].split(",", -1).length;
    String corner = arrays.type() + Collections.nCopies(rank, 1).toString().replace(" ", "");
    return scope.fusion(
        array.shape(),
        List.of(array),
        (at, in) -> {
          var operands = new ArrayList<>(List.of(in[0], constant(at, corner, 7)));
          operands.addAll(Collections.nCopies(rank, at.scalar(0)));
          return at.add(array.shape(), "dynamic-update-slice", operands.toArray(String[]::new));
        });
  }

  /** Changes a weight in place, so that a second gather of it is no repeat. */
  private void edit(StepScope scope, String weight) {
    scope.set(weight, patched(scope, scope.get(weight)));
  }

  /** Makes x anew when nothing reads an earlier x any more, so that it can be a loop's state. */
  private void settle(StepScope scope) {
    Array x = scope.get(X);
    scope.set(X, dice.oneIn(4) ? scope.copy(x) : mixed(scope, x, x));
  }

  private void absorb(StepScope scope, Array matrix) {
    scope.set(X, mixed(scope, scope.get(X), matrix));
  }

  private void accumulate(StepScope scope, String variable, Array term) {
    scope.set(variable, sum(scope, scope.get(variable), term));
  }

  private Array sum(StepScope scope, Array first, Array second) {
    return dice.oneIn(4)
        ? scope.add(first.shape(), applied("add", first.name(), second.name()))
        : scope.fusion(
            first.shape(), List.of(first, second), (at, in) -> at.add(first.shape(), "add", in));
  }

  private Array mixed(StepScope scope, Array first, Array second) {
    String shape = arrays.matrix();
    int factor = 2 + dice.below(4);
    return scope.fusion(
        shape,
        first.equals(second) ? List.of(first) : List.of(first, second),
        (at, in) -> {
          String last = in[in.length - 1];
          String addend = second.shape().equals(shape) ? last : at.add(shape, "convert", last);
          String scaled = at.add(shape, "multiply", in[0], constant(at, shape, factor));
          return at.add(
              shape,
              "remainder",
              at.add(shape, "add", scaled, addend),
              constant(at, shape, MODULUS));
        });
  }

  private Array total(StepScope scope, Array array, String dimensions) {
    String reducer = scope.reducer();
    return scope.fusion(
        arrays.scalar(),
        List.of(array),
        (at, in) ->
            at.add(
                arrays.scalar(),
                applied("reduce", in[0], at.add(arrays.scalar(), "constant(0)"))
                    + ", dimensions="
                    + dimensions
                    + ", to_apply="
                    + reducer));
  }

  private Array filled(StepScope scope, String shape) {
    int value = dice.oneIn(6) ? 5 : 0;
    return shape.equals(arrays.scalar())
        ? scope.copy(scope.add(shape, "constant(" + value + ")"))
        : scope.fusion(shape, List.of(), (at, _) -> constant(at, shape, value));
  }

  private String constant(Lines at, String shape, int value) {
    String scalar = at.add(arrays.scalar(), "constant(" + value + ")");
    return at.add(shape, "broadcast(" + scalar + "), dimensions={}");
  }

  private static Supplier<Array> allReduce(
      StepScope scope, List<Array> operands, List<List<Integer>> groups) {
    return scope.start(
        "all-reduce", operands, operands.stream().map(Array::shape).toList(), groups);
  }

  private static List<Array> pieces(StepScope scope, Array result, String shape, int count) {
    return count == 1
        ? List.of(result)
        : IntStream.range(0, count).mapToObj(i -> scope.element(shape, result, i)).toList();
  }
}
