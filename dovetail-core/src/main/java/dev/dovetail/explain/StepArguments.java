package dev.dovetail.explain;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells a step's batch from its weights and other state, which no module says outright. */
public final class StepArguments {
  private static final Pattern TOP_LEVEL =
      Pattern.compile("(args?\\[\\d+]|kwargs\\[[^]]*]|[^\\[.]*).*", Pattern.DOTALL);
  private static final Pattern BATCH_NAME =
      Pattern.compile("(?i)[xy]s?|\\w*(batch|tok|input|image|label|target|data|example)\\w*");

  /** Fewer integers are a counter or a random key. */
  private static final int LEAST_BATCH_INTEGERS = 5;

  /** One argument of the user's function, with the arrays of its tree. */
  private record Tree(String name, List<Integer> arrays) {}

  private final ArrayFlow flow;
  private final List<Tree> trees;

  private StepArguments(Plan plan, ArrayFlow flow) {
    this.flow = flow;
    var byName = new LinkedHashMap<String, List<Integer>>();
    for (int array : flow.parameters(plan.entry())) {
      Instruction parameter = flow.maker(array).thunk().instruction();
      if (flow.shape(array).elementCount() > 1) {
        byName.computeIfAbsent(topLevel(parameter), _ -> new ArrayList<>()).add(array);
      }
    }
    trees =
        byName.entrySet().stream()
            .map(entry -> new Tree(entry.getKey(), entry.getValue()))
            .toList();
  }

  /** The name of the user's argument that a parameter is a leaf of. */
  public static String topLevel(Instruction parameter) {
    String name = name(parameter);
    return OpNames.of(parameter).isEmpty() ? name : TOP_LEVEL.matcher(name).replaceFirst("$1");
  }

  /** The user's name for a parameter, such as {@code weights['head']}; else XLA's. */
  public static String name(Instruction parameter) {
    String name = OpNames.of(parameter);
    return name.isEmpty() ? "%" + parameter.name() : name;
  }

  /** The arrays of the batch. */
  static IntStream batch(Plan plan, ArrayFlow flow, boolean takesGradient) {
    var arguments = new StepArguments(plan, flow);
    Set<ArrayShape> returned =
        Arrays.stream(flow.root(plan.entry()))
            .mapToObj(array -> flow.shape(array).withoutLayout())
            .collect(Collectors.toSet());

    Set<Integer> donated =
        Alias.donations(plan.module()).stream().map(Alias::input).collect(Collectors.toSet());
    Predicate<Tree> isDonated =
        tree ->
            !BATCH_NAME.matcher(tree.name).matches()
                && arguments.shapes(tree).anyMatch(shape -> shape.type().isFloatingPoint())
                && donated.contains(
                    flow.maker(tree.arrays.getFirst()).thunk().instruction().parameterNumber());
    return arguments
        .batch(
            tree -> (takesGradient || isDonated.test(tree)) && arguments.isUpdated(tree, returned))
        .stream()
        .flatMap(tree -> tree.arrays.stream())
        .mapToInt(Integer::intValue);
  }

  /**
   * Its name tells best. Else tokens and labels are integers, and by custom the batch comes last.
   */
  private List<Tree> batch(Predicate<Tree> isState) {
    List<Tree> candidates =
        trees.stream().filter(isState.negate()).filter(tree -> rows(tree).size() == 1).toList();
    List<Tree> sure =
        candidates.stream()
            .filter(tree -> BATCH_NAME.matcher(tree.name).matches() || hasIndices(tree))
            .toList();
    if (!sure.isEmpty()) {
      Set<Long> rows = rows(sure.getLast());
      // An array without a name may be one of a tree of weights, whatever its rows.
      return Stream.concat(
              sure.stream(),
              candidates.stream().filter(tree -> isNamed(tree) && rows(tree).equals(rows)))
          .toList();
    }
    List<Tree> large = candidates.stream().filter(tree -> !isKey(tree)).toList();
    return large.isEmpty() ? List.of() : List.of(large.getLast());
  }

  private boolean isNamed(Tree tree) {
    return !OpNames.of(flow.maker(tree.arrays.getFirst()).thunk().instruction()).isEmpty();
  }

  private boolean isUpdated(Tree tree, Set<ArrayShape> returned) {
    return shapes(tree).allMatch(shape -> returned.contains(shape.withoutLayout()));
  }

  /** The leading sizes of a tree's arrays. Those of a batch agree. */
  private Set<Long> rows(Tree tree) {
    return shapes(tree).map(shape -> shape.dimensions().getFirst()).collect(Collectors.toSet());
  }

  /** Narrower integers may be quantized weights. */
  private boolean hasIndices(Tree tree) {
    return !isKey(tree)
        && shapes(tree)
            .anyMatch(
                shape -> !shape.type().isFloatingPoint() && shape.type().bits() >= Short.SIZE);
  }

  private boolean isKey(Tree tree) {
    return shapes(tree)
        .allMatch(shape ->
            !shape.type().isFloatingPoint() && shape.elementCount() < LEAST_BATCH_INTEGERS);
  }

  private Stream<ArrayShape> shapes(Tree tree) {
    return tree.arrays.stream().map(flow::shape);
  }
}
