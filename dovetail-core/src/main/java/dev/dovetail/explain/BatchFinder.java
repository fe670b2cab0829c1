package dev.dovetail.explain;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Plan;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tells a step's batch from its weights and other state, which no module says outright. */
final class BatchFinder {
  private static final Pattern BATCH_NAME =
      Pattern.compile(
          "(?i)(?!.*(param|weight|kernel|emb|state|model|table))([xy]s?|.*(batch|tok|input|image|label|target|data|example).*)");

  /** Fewer integers are a counter or a random key. */
  private static final int LEAST_BATCH_INTEGERS = 5;

  /**
   * The share of the forward arithmetic whose results must have the rows of a batch without a name.
   */
  private static final double LEAST_SHARE_WITH_ROWS = 0.5;

  /** One argument of the user's function, with the arrays of its tree. */
  private record Tree(String name, boolean isNamed, boolean isDonated, List<Integer> arrays) {}

  private final ArrayFlow flow;
  private final boolean takesGradient;
  private final List<Tree> trees;
  private final Map<ArrayShape, Long> taken;
  private final Map<ArrayShape, Long> returned;

  /** The arithmetic of the forward products, by the sizes of their results. */
  private final Map<List<Long>, Double> flopBySizes = new HashMap<>();

  BatchFinder(Plan plan, ArrayFlow flow, boolean takesGradient, Collection<Kernel> kernels) {
    this.flow = flow;
    this.takesGradient = takesGradient;
    Set<Integer> donated =
        Alias.donations(plan.module()).stream().map(Alias::input).collect(Collectors.toSet());
    trees =
        Arrays.stream(flow.arguments())
            .filter(array -> flow.shape(array).elementCount() > 1)
            .boxed()
            .collect(
                Collectors.groupingBy(
                    array -> StepArguments.topLevel(flow.instruction(array)),
                    LinkedHashMap::new,
                    Collectors.toList()))
            .entrySet()
            .stream()
            .map(tree -> {
              Instruction first = flow.instruction(tree.getValue().getFirst());
              return new Tree(
                  tree.getKey(),
                  !OpNames.of(first).isEmpty(),
                  donated.contains(first.parameterNumber()),
                  tree.getValue());
            })
            .toList();
    taken = counts(flow.arguments());
    returned = counts(flow.returned());
    kernels.stream()
        .filter(kernel -> kernel.kind().isProduct() && kernel.place().phase() == Phase.FORWARD)
        .forEach(kernel ->
            kernel.instruction().shape().leaves().stream()
                .limit(1)
                .forEach(result ->
                    flopBySizes.merge(
                        result.dimensions(),
                        kernel.executions() * kernel.demand().flop(),
                        Double::sum)));
  }

  /**
   * Its name tells best, and tokens and labels are integers. Failing those, the model's results
   * have the rows of the batch, where they do not have those of a weight.
   */
  IntStream arrays() {
    List<Tree> candidates =
        trees.stream()
            .filter(tree -> !isState(tree) && !isKey(tree) && rows(tree).size() == 1)
            .toList();
    List<Tree> sure =
        candidates.stream()
            .filter(tree -> BATCH_NAME.matcher(tree.name).matches() || hasIndices(tree))
            .toList();
    if (sure.isEmpty()) {
      // By custom the batch comes after the weights, so the last of equals wins.
      sure =
          candidates.reversed().stream()
              .max(Comparator.comparingDouble(this::shareWithRows))
              .filter(tree -> shareWithRows(tree) >= LEAST_SHARE_WITH_ROWS)
              .stream()
              .toList();
    }
    Set<Set<Long>> rows = sure.stream().map(this::rows).collect(Collectors.toSet());
    // An array without a name may be one of a tree of weights, whatever its rows.
    return Stream.concat(
            sure.stream(),
            candidates.stream().filter(tree -> tree.isNamed && rows.contains(rows(tree))))
        .flatMap(tree -> tree.arrays.stream())
        .mapToInt(Integer::intValue);
  }

  /** Products take their rows from some leading dimensions together, or from all but a scan's. */
  private double shareWithRows(Tree tree) {
    List<Long> dimensions = flow.shape(tree.arrays.getFirst()).dimensions();
    var rows = new HashSet<Long>();
    long product = 1;
    for (long size : dimensions.subList(0, Math.max(1, dimensions.size() - 1))) {
      product *= size;
      rows.add(product);
    }
    if (takesGradient && dimensions.size() > 2 && dimensions.getFirst() > 0) {
      rows.add(product / dimensions.getFirst());
    }
    double all = flopBySizes.values().stream().mapToDouble(Double::doubleValue).sum();
    return all == 0
        ? 1
        : flopBySizes.entrySet().stream()
                .filter(result -> !Collections.disjoint(result.getKey(), rows))
                .mapToDouble(Map.Entry::getValue)
                .sum()
            / all;
  }

  /**
   * The step returns a new version of it. A batch may only happen to have the shape of a weight.
   */
  private boolean isState(Tree tree) {
    boolean mayBeBatch = BATCH_NAME.matcher(tree.name).matches();
    return (takesGradient || (tree.isDonated && !mayBeBatch && !hasIndices(tree)))
        && shapes(tree)
            .map(ArrayShape::withoutLayout)
            .allMatch(shape ->
                returned.getOrDefault(shape, 0L)
                    >= (mayBeBatch ? taken.getOrDefault(shape, 1L) : 1));
  }

  /** The leading sizes of a tree's arrays. Those of a batch agree. */
  private Set<Long> rows(Tree tree) {
    return shapes(tree).map(shape -> shape.dimensions().getFirst()).collect(Collectors.toSet());
  }

  /** Narrower integers may be quantized weights. */
  private boolean hasIndices(Tree tree) {
    return shapes(tree)
        .anyMatch(shape -> !shape.type().isFloatingPoint() && shape.type().bits() >= Short.SIZE);
  }

  private boolean isKey(Tree tree) {
    return !BATCH_NAME.matcher(tree.name).matches()
        && shapes(tree)
            .allMatch(shape ->
                !shape.type().isFloatingPoint() && shape.elementCount() < LEAST_BATCH_INTEGERS);
  }

  private Stream<ArrayShape> shapes(Tree tree) {
    return tree.arrays.stream().map(flow::shape);
  }

  private Map<ArrayShape, Long> counts(int[] arrays) {
    return Arrays.stream(arrays)
        .mapToObj(array -> flow.shape(array).withoutLayout())
        .collect(Collectors.groupingBy(shape -> shape, Collectors.counting()));
  }
}
