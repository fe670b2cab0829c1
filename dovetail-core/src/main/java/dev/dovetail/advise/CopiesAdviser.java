package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.Arrays;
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
  @Override
  public Stream<Advice> advise(Ledger ledger) {
    var lineage = new Lineage(ledger);
    var sites = new CopySites(ledger, lineage);
    var search = new Search(ledger, lineage, sites);
    // Each copy is told once, with the first cause that fits it.
    return Stream.of(
            new StackCopies(ledger, lineage, sites).advice(),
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
    private final CopySites sites;

    Search(Ledger ledger, Lineage lineage, CopySites sites) {
      this.ledger = ledger;
      this.lineage = lineage;
      this.sites = sites;
      flow = ledger.flow();
    }

    /** A cache is built anew around a few elements, and perhaps copied back to where it was. */
    Optional<Advice> shifts() {
      var copies = new LinkedHashSet<ThunkRef>();
      for (ThunkRef site : sites.untold()) {
        if (sites.has(site, Opcode.CONCATENATE) && extendsState(site)) {
          copies.add(site);
          Arrays.stream(flow.users(flow.results(site)[0]))
              .mapToObj(flow::maker)
              .filter(sites::isPlainCopy)
              .forEach(copies::add);
        }
      }
      return sites.advice(
          copies,
          "To add a few elements to " + sites.names(copies) + ", all the rest is copied",
          "Keep the array at its full length, and write the new elements in place with"
              + " lax.dynamic_update_slice, at position % length if it is a window. Donate it, if"
              + " it is an argument.",
          Sites.costliestLine(ledger, copies));
    }

    /** Whether most of a result is one argument or carry, and the result is handed on. */
    private boolean extendsState(ThunkRef site) {
      int result = flow.results(site)[0];
      boolean isHandedOn =
          sites.isReturned(result)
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
          sites.untold().stream()
              .filter(site -> sites.has(site, Opcode.CONCATENATE) && isOnlyUseOfArguments(site))
              .toList();
      return sites.advice(
          copies,
          "Arrays of " + sites.names(copies) + " are joined into one in every step",
          "Join them once, outside the jitted function, and pass the result"
              + example(copies)
              + ".",
          Sites.costliestLine(ledger, copies));
    }

    /** An argument is only ever read in another order than the one that it has. */
    Optional<Advice> transposes() {
      List<ThunkRef> copies =
          sites.untold().stream()
              .filter(site -> sites.has(site, Opcode.TRANSPOSE) && isOnlyUseOfArguments(site))
              .toList();
      // The transpose has no line of its own, and the product that needs it has the one to change.
      List<ThunkRef> users =
          copies.stream()
              .flatMapToInt(site -> Arrays.stream(flow.users(flow.results(site)[0])))
              .mapToObj(flow::maker)
              .filter(site -> Sites.isLocalWork(ledger, site))
              .toList();
      return sites.advice(
          copies,
          "Arrays of " + sites.names(copies) + " are transposed before each use",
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
                      || flow.instruction(user).opcode() == Opcode.PARAMETER);
    }

    /** A loop's carries trade places, as in {@code a, b = b, f(a, b)}, but their buffers cannot. */
    Optional<Advice> rotations() {
      var loops = new LinkedHashMap<ThunkRef, Long>();
      var copies = new ArrayList<ThunkRef>();
      sites.untold().stream()
          .filter(sites::isPlainCopy)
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
              sites.advice(
                  copies,
                  "A loop copies one of its carries to the place of another in every iteration",
                  "Pass unroll="
                      + loop.getValue()
                      + " to the scan or fori_loop, so that each carry returns to its own place.",
                  ledger.places().source(loop.getKey())));
    }

    private boolean takesOtherCarry(int state, int next) {
      int from = next;
      while (sites.isPlainCopy(flow.maker(from))) {
        from = flow.inputs(from)[0];
      }
      return from != state
          && lineage.isState(from)
          && !lineage.isInvariant(from)
          && lineage.elements(state) > 1
          && flow.maker(from).equals(flow.maker(state));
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
  }
}
