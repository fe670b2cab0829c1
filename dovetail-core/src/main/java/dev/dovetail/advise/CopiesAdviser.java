package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds large copies that another way of holding the arrays would avoid. */
final class CopiesAdviser implements Adviser {
  /** A longer scan goes over time or data, and no one would unroll it. */
  private static final int MOST_LAYERS = 256;

  /** Unrolling costs compile time and moves the overlap of collectives, so it has to save more. */
  private static final double LEAST_SHARE_TO_UNROLL = 0.05;

  /** Unrolling leaves the copies out of arguments. It is enough if they are a smaller share. */
  private static final double MOST_SHARE_LEFT_BY_UNROLLING = 0.1;

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    var search = new Search(ledger);
    // Each copy is told once, with the first cause that fits it.
    return Stream.of(
            search.stacks(),
            search.shifts(),
            search.joins(),
            search.transposes(),
            search.rotations())
        .flatMap(Optional::stream);
  }

  private static final class Search {
    private final Ledger ledger;
    private final ArrayFlow flow;
    private final Lineage lineage;
    private final List<ThunkRef> work;
    private final Set<ThunkRef> untold = new LinkedHashSet<>();
    private final BitSet returned = new BitSet();

    Search(Ledger ledger) {
      this.ledger = ledger;
      flow = ledger.flow();
      lineage = new Lineage(ledger);
      // What moves to or from the host is offloaded on purpose.
      work =
          ThunkRef.all(ledger.plan())
              .filter(site ->
                  Sites.isLocalWork(ledger, site)
                      && touched(site).noneMatch(array -> flow.shape(array).isOnHost()))
              .toList();
      work.stream()
          .filter(site -> Sites.kind(ledger, site) == KernelKind.COPY)
          .forEach(untold::add);
      Arrays.stream(flow.root(ledger.plan().entry()))
          .map(lineage::firstVersion)
          .forEach(returned::set);
    }

    /** One layer's part is copied out of a stack or into one, and stacks are cleared and copied. */
    Optional<Advice> stacks() {
      var stacks = new BitSet();
      var copies = new LinkedHashSet<ThunkRef>();
      for (ThunkRef site : work) {
        int[] own = stacksAt(site);
        Arrays.stream(own).forEach(stacks::set);
        if (own.length > 0 && (onlyMovesLayer(site) || onlyStoresResidual(site, own))) {
          copies.add(site);
        }
      }
      String source = Sites.costliestLine(ledger, copies);
      work.stream().filter(site -> clearsOrCopiesWhole(site, stacks)).forEach(copies::add);
      List<ThunkRef> ofArguments =
          copies.stream()
              .filter(site ->
                  touched(site)
                      .map(lineage::firstVersion)
                      .anyMatch(array ->
                          stacks.get(array) && (lineage.isArgument(array) || returned.get(array))))
              .toList();
      String names =
          names(
              ofArguments.stream()
                  .flatMapToInt(this::touched)
                  .filter(array -> stacks.get(lineage.firstVersion(array))));
      String action =
          Sites.micros(ledger, ofArguments)
                  < MOST_SHARE_LEFT_BY_UNROLLING * Sites.micros(ledger, copies)
              ? "Pass unroll=True to lax.scan, or loop over the layers in Python. The step takes"
                  + " longer to compile."
              : "Unstack "
                  + names
                  + " into lists with one array for each layer, and loop over them in Python."
                  + " Indexing the stack, or scan's unroll=, still copies.";
      return advice(
              copies,
              "Each layer's arrays are copied out of a stack of all layers, or into one",
              action,
              source)
          .filter(advice -> advice.savedMicros() > LEAST_SHARE_TO_UNROLL * ledger.stepMicros());
    }

    /** The first versions of the stacks of which a site reads or writes one layer. */
    private int[] stacksAt(ThunkRef site) {
      long trips = lineage.trips(site.block());
      var found = IntStream.builder();
      for (Operation operation : Operation.at(ledger.module(), site)) {
        long layers = operation.stackLength();
        boolean isFixed = operation.opcode() == Opcode.SLICE;
        // XLA may peel iterations off a loop, and run two in one.
        if (layers > 1
            && layers <= MOST_LAYERS
            && (isFixed || (trips <= layers && layers <= 2 * (trips + 1) && trips > 1))) {
          Arrays.stream(flow.operands(site))
              .filter(array -> lineage.elements(array) == operation.operandElements(0))
              .map(lineage::firstVersion)
              .filter(array -> !isFixed || lineage.isArgument(array))
              .forEach(found);
        }
      }
      return found.build().toArray();
    }

    /** A transpose is still needed once the layer has an array of its own. */
    private boolean onlyMovesLayer(ThunkRef site) {
      return untold.contains(site) && !has(site, Opcode.TRANSPOSE);
    }

    /** Without a loop between them, XLA fuses such arithmetic into the kernel that needs it. */
    private boolean onlyStoresResidual(ThunkRef site, int[] stacks) {
      return Sites.kind(ledger, site) == KernelKind.OTHER
          && !has(site, Opcode.REDUCE)
          && Arrays.stream(flow.results(site))
              .map(lineage::firstVersion)
              .allMatch(result ->
                  !returned.get(result)
                      && Arrays.stream(stacks).anyMatch(stack -> stack == result));
    }

    private boolean clearsOrCopiesWhole(ThunkRef site, BitSet stacks) {
      int[] results = flow.results(site);
      if (Arrays.stream(flow.operands(site)).allMatch(array -> lineage.elements(array) == 1)) {
        return Arrays.stream(results).anyMatch(stacks::get);
      }
      return untold.contains(site)
          && !has(site, Opcode.DYNAMIC_UPDATE_SLICE)
          && Arrays.stream(flow.operands(site))
              .allMatch(array -> lineage.elements(array) == lineage.elements(results[0]))
          && touched(site)
              .map(lineage::firstVersion)
              .anyMatch(array ->
                  stacks.get(array)
                      && (!lineage.isArgument(array)
                          || site.thunk().instruction().opcode() != Opcode.COPY));
    }

    /** A cache is built anew around a few elements, and perhaps copied back to where it was. */
    Optional<Advice> shifts() {
      var copies = new LinkedHashSet<ThunkRef>();
      for (ThunkRef site : untold) {
        if (has(site, Opcode.CONCATENATE) && extendsState(site)) {
          copies.add(site);
          Arrays.stream(flow.users(flow.results(site)[0]))
              .mapToObj(flow::maker)
              .filter(this::isPlainCopy)
              .forEach(copies::add);
        }
      }
      return advice(
          copies,
          "To add a few elements to " + names(copies) + ", all the rest is copied",
          "Keep the array at its full length, and write the new elements in place with"
              + " lax.dynamic_update_slice, at position % length if it is a window. Donate it, if"
              + " it is an argument.",
          Sites.costliestLine(ledger, copies));
    }

    /** Whether most of a result is one argument or carry, and the result is handed on. */
    private boolean extendsState(ThunkRef site) {
      int result = flow.results(site)[0];
      boolean isHandedOn =
          returned.get(result)
              || Arrays.stream(flow.root(site.block()))
                  .anyMatch(array -> lineage.firstVersion(array) == result);
      return isHandedOn
          && Arrays.stream(flow.operands(site))
              .anyMatch(array ->
                  (lineage.isArgument(array) || lineage.isState(array))
                      && 2 * lineage.bytes(array) > lineage.bytes(result)
                      && lineage.bytes(array) <= lineage.bytes(result));
    }

    /** Arguments are stacked for a scan, or joined for one wide product, in every step. */
    Optional<Advice> joins() {
      List<ThunkRef> copies =
          untold.stream()
              .filter(site -> has(site, Opcode.CONCATENATE) && isOnlyUseOfArguments(site))
              .toList();
      return advice(
          copies,
          "Arrays of " + names(copies) + " are joined into one in every step",
          "Join them once, outside the jitted function, and pass the result"
              + example(copies)
              + ".",
          Sites.costliestLine(ledger, copies));
    }

    /** An argument is only ever read in another order than the one that it has. */
    Optional<Advice> transposes() {
      List<ThunkRef> copies =
          untold.stream()
              .filter(site -> has(site, Opcode.TRANSPOSE) && isOnlyUseOfArguments(site))
              .toList();
      // The transpose has no line of its own, and the product that needs it has the one to change.
      List<ThunkRef> users =
          copies.stream()
              .flatMapToInt(site -> Arrays.stream(flow.users(flow.results(site)[0])))
              .mapToObj(flow::maker)
              .filter(site -> Sites.isLocalWork(ledger, site))
              .toList();
      return advice(
          copies,
          "Arrays of " + names(copies) + " are transposed before each use",
          "Store them with their axes in the order that is used" + example(copies) + ".",
          Sites.costliestLine(ledger, users));
    }

    private boolean isOnlyUseOfArguments(ThunkRef site) {
      return Arrays.stream(flow.operands(site))
          .filter(array -> lineage.elements(array) > 1)
          .allMatch(array -> isOnlyUse(site, array));
    }

    /** Whether an array is an argument, perhaps within loops, that nothing but a site reads. */
    private boolean isOnlyUse(ThunkRef site, int array) {
      int argument = lineage.firstVersion(array);
      return lineage.isArgument(argument)
          && flow.after(IntStream.of(argument), lineage::isInvariant).stream()
              .flatMap(version -> Arrays.stream(flow.users(version)))
              .allMatch(user ->
                  flow.maker(user).equals(site)
                      || flow.maker(user).thunk().instruction().opcode() == Opcode.PARAMETER);
    }

    /** A loop's carries trade places, as in {@code a, b = b, f(a, b)}, but their buffers cannot. */
    Optional<Advice> rotations() {
      var loops = new LinkedHashMap<ThunkRef, Long>();
      var copies = new ArrayList<ThunkRef>();
      untold.stream()
          .filter(this::isPlainCopy)
          .collect(Collectors.groupingBy(ThunkRef::block, LinkedHashMap::new, Collectors.toList()))
          .forEach((body, plain) ->
              lineage
                  .loopOf(body)
                  .ifPresent(loop -> {
                    int[] state = flow.parameters(body);
                    int[] next = flow.root(body);
                    int[] moved =
                        IntStream.range(0, state.length)
                            .filter(place -> takesOtherCarry(state[place], next[place]))
                            .toArray();
                    Set<Long> sizes =
                        Arrays.stream(moved)
                            .mapToObj(place -> lineage.bytes(state[place]))
                            .collect(Collectors.toSet());
                    List<ThunkRef> own =
                        plain.stream()
                            .filter(site -> sizes.contains(lineage.bytes(flow.results(site)[0])))
                            .toList();
                    if (!own.isEmpty()) {
                      copies.addAll(own);
                      loops.put(loop, moved.length + 1L);
                    }
                  }));
      return loops.entrySet().stream()
          .max(Comparator.comparingDouble(loop -> Sites.micros(ledger, loop.getKey())))
          .flatMap(loop ->
              advice(
                  copies,
                  "A loop copies one of its carries to the place of another in every iteration",
                  "Pass unroll="
                      + loop.getValue()
                      + " to the scan or fori_loop, so that each carry returns to its own place.",
                  ledger.places().source(loop.getKey())));
    }

    private boolean takesOtherCarry(int state, int next) {
      int from = next;
      while (isPlainCopy(flow.maker(from))) {
        from = flow.inputs(from)[0];
      }
      return from != state
          && lineage.isState(from)
          && !lineage.isInvariant(from)
          && lineage.elements(state) > 1
          && flow.maker(from).equals(flow.maker(state));
    }

    private Optional<Advice> advice(
        Collection<ThunkRef> copies, String finding, String action, String source) {
      copies.forEach(untold::remove);
      double micros = Sites.micros(ledger, copies);
      return !Sites.matters(ledger, micros)
          ? Optional.empty()
          : Optional.of(
              new Advice(
                  Advice.Kind.COPIES,
                  "%s: %s a step, which take %s."
                      .formatted(
                          finding,
                          Units.count(Sites.executions(ledger, copies), "copy kernel"),
                          Units.time(micros)),
                  action,
                  source,
                  Sites.without(ledger, copies).savedMicros(),
                  0));
    }

    /** The result of the costliest copy, beside its operand if that only has another order. */
    private String example(List<ThunkRef> copies) {
      return copies.stream()
          .max(Comparator.comparingDouble(site -> Sites.micros(ledger, site)))
          .map(site -> {
            ArrayShape result = flow.shape(flow.results(site)[0]).withoutLayout();
            return ": on each device, "
                + result
                + Arrays.stream(flow.operands(site))
                    .mapToObj(flow::shape)
                    .filter(operand -> operand.elementCount() == result.elementCount())
                    .map(operand -> " in place of " + operand.withoutLayout())
                    .findFirst()
                    .orElse("");
          })
          .orElse("");
    }

    private String names(Collection<ThunkRef> copies) {
      return names(
          copies.stream().flatMapToInt(site -> lineage.largest(flow.operands(site)).stream()));
    }

    private String names(IntStream arrays) {
      List<String> names = lineage.argumentNames(arrays);
      return names.isEmpty() ? "the loop's arrays" : Units.some(names);
    }

    private boolean isPlainCopy(ThunkRef site) {
      Opcode opcode = site.thunk().instruction().opcode();
      return (opcode == Opcode.COPY || opcode == Opcode.COPY_START)
          && flow.operands(site).length == 1;
    }

    private boolean has(ThunkRef site, Opcode opcode) {
      return Operation.at(ledger.module(), site).stream()
          .anyMatch(operation -> operation.opcode() == opcode && operation.elements() > 1);
    }

    private IntStream touched(ThunkRef site) {
      return IntStream.concat(
          Arrays.stream(flow.operands(site)), Arrays.stream(flow.results(site)));
    }
  }
}
