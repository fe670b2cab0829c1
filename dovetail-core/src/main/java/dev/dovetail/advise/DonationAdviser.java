package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Units;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds arguments of which the step returns a new version, without being allowed to overwrite the
 * old.
 */
final class DonationAdviser implements Adviser {
  /** No one misses less, whatever share of a small step it is. */
  private static final long LEAST_BYTES = 16L << 20;

  /** An argument far smaller than the others is not worth the care that donating it takes. */
  private static final double LEAST_SHARE_OF_MISSING = 0.01;

  private static final Pattern POSITIONAL = Pattern.compile("args?\\[(\\d+)]");

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    HloModule module = ledger.module();
    if (!Stage.updatesInPlace(module) || !isFlat(module.entry())) {
      return Stream.empty();
    }
    ArrayFlow flow = ledger.flow();
    var lineage = new Lineage(ledger);
    int[] arguments = flow.arguments();
    int[] results = flow.returned();
    List<Alias> missing = missing(ledger, lineage);
    long bytes = missing.stream().mapToLong(alias -> lineage.bytes(arguments[alias.input()])).sum();
    // XLA copies an argument that it may not overwrite, and then updates the copy in place.
    List<ThunkRef> copies =
        missing.stream()
            .flatMap(
                alias -> Arrays.stream(flow.users(arguments[alias.input()])).mapToObj(flow::maker))
            .filter(site ->
                ledger.kernel(site).isPresent()
                    && Operation.at(module, site).stream().allMatch(DonationAdviser::copies))
            .distinct()
            .toList();
    double copyMicros = Sites.micros(ledger, copies);
    if ((double) bytes
            < Math.max(
                LEAST_BYTES, Advisers.LEAST_SHARE_OF_PEAK * (double) ledger.memory().peakBytes())
        && !Sites.matters(ledger, copyMicros)) {
      return Stream.empty();
    }
    List<String> names =
        lineage.argumentNames(missing.stream().mapToInt(alias -> arguments[alias.input()]));
    int largest =
        lineage
            .largest(missing.stream().mapToInt(alias -> results[alias.resultLeaf()]).toArray())
            .orElseThrow();
    return Stream.of(
        new Advice(
            Advice.Kind.DONATION,
            "The step returns a new version of %s, %s on each device, and has to keep the old one beside it."
                    .formatted(Units.some(names), Units.bytes(bytes))
                + (Sites.matters(ledger, copyMicros)
                    ? " Copying it takes " + Units.time(copyMicros) + "."
                    : ""),
            "Pass "
                + keyword(names)
                + " to jax.jit, and use only the returned arrays after the call.",
            ledger.places().source(flow.maker(largest)),
            Sites.without(ledger, copies).savedMicros(),
            Math.max(
                0,
                ledger.memory().peakBytes()
                    - MemoryModel.of(donating(module, missing)).peakBytes())));
  }

  /** JAX flattens its trees, so that each array is a parameter, or an element of the result. */
  private static boolean isFlat(Computation entry) {
    return IntStream.range(0, entry.parameterCount())
            .allMatch(number ->
                entry.instruction(entry.parameterId(number)).shape() instanceof ArrayShape)
        && (!(entry.root().shape() instanceof TupleShape(List<Shape> elements))
            || elements.stream().allMatch(ArrayShape.class::isInstance));
  }

  /**
   * Pairs arguments with free results of their shapes, in order, as JAX does with those donated.
   */
  private static List<Alias> missing(Ledger ledger, Lineage lineage) {
    ArrayFlow flow = ledger.flow();
    int[] arguments = flow.arguments();
    List<ArrayShape> results = ledger.module().entry().root().shape().leaves();
    var donated = new BitSet();
    var taken = new BitSet();
    for (Alias alias : Alias.donations(ledger.module())) {
      donated.set(alias.input());
      taken.set(alias.resultLeaf());
    }
    var free = new HashMap<ArrayShape, Queue<Integer>>();
    IntStream.range(0, results.size())
        .filter(leaf -> !taken.get(leaf))
        .forEach(leaf ->
            free.computeIfAbsent(results.get(leaf).withoutLayout(), _ -> new ArrayDeque<>())
                .add(leaf));
    BitSet updated = updated(ledger, lineage, taken);
    // A function's arguments are donated whole, so one array that is updated speaks for its tree.
    Set<String> trees =
        new HashSet<>(
            lineage.argumentNames(
                IntStream.range(0, arguments.length)
                    .filter(
                        number -> !donated.get(number) && lineage.elements(arguments[number]) > 1)
                    .map(number -> arguments[number])
                    .filter(updated::get)));
    var missing = new ArrayList<Alias>();
    for (int number : startsFirst(ledger, lineage, arguments)) {
      Queue<Integer> alike = free.get(flow.shape(arguments[number]).withoutLayout());
      if (!donated.get(number)
          && alike != null
          && !alike.isEmpty()
          && trees.containsAll(lineage.argumentNames(IntStream.of(arguments[number])))) {
        missing.add(new Alias(alike.remove(), number, 0));
      }
    }
    Map<List<String>, List<Alias>> byTree =
        missing.stream()
            .collect(
                Collectors.groupingBy(
                    alias -> lineage.argumentNames(IntStream.of(arguments[alias.input()])),
                    LinkedHashMap::new,
                    Collectors.toList()));
    ToLongFunction<List<Alias>> bytes =
        aliases ->
            aliases.stream().mapToLong(alias -> lineage.bytes(arguments[alias.input()])).sum();
    double leastBytes =
        LEAST_SHARE_OF_MISSING * (double) bytes.applyAsLong(missing) / byTree.size();
    return byTree.values().stream()
        .filter(tree -> (double) bytes.applyAsLong(tree) >= leastBytes)
        .flatMap(List::stream)
        .toList();
  }

  /** Of arguments with one shape, the one that a result began as has the best claim to it. */
  private static List<Integer> startsFirst(Ledger ledger, Lineage lineage, int[] arguments) {
    ArrayFlow flow = ledger.flow();
    var starts = new BitSet();
    for (int result : flow.returned()) {
      starts.set(lineage.firstVersion(result));
      Arrays.stream(flow.users(result))
          .filter(lineage::isState)
          .map(lineage::firstVersion)
          .forEach(starts::set);
    }
    return IntStream.range(0, arguments.length)
        .boxed()
        .sorted(Comparator.comparing(number -> !starts.get(arguments[number])))
        .toList();
  }

  /**
   * The arrays that reach a free result at their own size, and through no product or collective. A
   * weight does not reach its gradient so, and the caller of a function that returns gradients
   * still needs it.
   */
  private static BitSet updated(Ledger ledger, Lineage lineage, BitSet taken) {
    ArrayFlow flow = ledger.flow();
    int[] results = flow.returned();
    var reached = new BitSet();
    var pending = new IntList();
    IntStream.range(0, results.length)
        .filter(leaf -> !taken.get(leaf))
        .forEach(leaf -> pending.add(results[leaf]));
    while (!pending.isEmpty()) {
      int array = pending.removeLast();
      ThunkRef maker = flow.maker(array);
      if (!reached.get(array)
          && maker.thunk().communications().isEmpty()
          && !Sites.isProduct(ledger, maker)) {
        reached.set(array);
        Arrays.stream(flow.inputs(array))
            .filter(input -> lineage.elements(input) == lineage.elements(array))
            .forEach(pending::add);
      }
    }
    return reached;
  }

  private static boolean copies(Operation operation) {
    return operation.opcode() == Opcode.COPY
        || operation.opcode() == Opcode.PARAMETER
        || operation.opcode() == Opcode.TUPLE;
  }

  private static HloModule donating(HloModule module, List<Alias> more) {
    boolean isTuple = module.entry().root().shape() instanceof TupleShape;
    return Keys.INPUT_OUTPUT_ALIAS.set(
        module,
        Stream.concat(Alias.donations(module).stream(), more.stream())
            .map(alias ->
                "{"
                    + (isTuple ? String.valueOf(alias.resultLeaf()) : "")
                    + "}: ("
                    + alias.input()
                    + ", {})")
            .collect(Collectors.joining(", ", "{", "}")));
  }

  private static String keyword(List<String> names) {
    if (names.stream().allMatch(name -> name.matches("\\w+"))) {
      return names.stream().collect(Collectors.joining("\", \"", "donate_argnames=[\"", "\"]"));
    }
    return names.stream().allMatch(name -> POSITIONAL.matcher(name).matches())
        ? names.stream()
            .map(name -> POSITIONAL.matcher(name).replaceFirst("$1"))
            .collect(Collectors.joining(", ", "donate_argnums=[", "]"))
        : "their positions as donate_argnums";
  }
}
