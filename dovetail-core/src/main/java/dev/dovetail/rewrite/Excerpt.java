package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ModuleEditor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The iterations in the middle of each long loop, which show at little cost what unrolling all of
 * them would gain. As many are left out at each end, so a backward pass still meets the layers of
 * its forward pass. A module that is cut so gives other results: it may only be timed.
 *
 * @param longestWhole a loop of up to so many trips is not cut
 * @param trips how many are left of a longer one, or one more
 */
public record Excerpt(long longestWhole, long trips) {
  public static final Excerpt WHOLE = new Excerpt(Long.MAX_VALUE, Long.MAX_VALUE);

  /** How many of a loop's trips are left. */
  public long kept(long allTrips) {
    return allTrips - 2 * skippedAtEachEnd(allTrips);
  }

  long skippedAtEachEnd(long allTrips) {
    return allTrips <= longestWhole ? 0 : (allTrips - trips) / 2;
  }

  /**
   * Appends a loop's first state with its counters moved on by some trips, and returns its name.
   */
  static String appendStateAfter(
      Loop loop, long skipped, String state, ModuleEditor editor, List<Instruction> out) {
    if (skipped == 0 || !(loop.instruction().shape() instanceof TupleShape shape)) {
      return state;
    }
    var elements = new ArrayList<String>();
    int leaf = 0;
    for (Shape element : shape.elements()) {
      String name = editor.freshName("skipped");
      Optional<Loop.Counter> counter =
          element instanceof ArrayShape ? loop.counterAt(leaf) : Optional.empty();
      out.add(
          counter.isPresent()
              ? Tidying.constant(
                  name,
                  (ArrayShape) element,
                  counter.get().first() + skipped * counter.get().stride())
              : Keys.INDEX.set(
                  Instruction.of(name, element, Opcode.GET_TUPLE_ELEMENT, state), elements.size()));
      elements.add(name);
      leaf += element.leafCount();
    }
    out.add(
        Instruction.of(editor.freshName("skipped"), shape, Opcode.TUPLE).withOperands(elements));
    return out.getLast().name();
  }
}
