package dev.dovetail.eval;

import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.Edges;
import dev.dovetail.hlo.attribute.WindowAxis;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A window that slides over an array. The array is first padded and dilated; in that copy, the
 * element under a tap at a position is at the sum of their offsets.
 */
final class Window {
  private final List<Edges> edges = new ArrayList<>();
  private final View padded;
  private final View positions;
  private final View taps;
  private final List<WindowAxis> axes;

  /** An instruction's window over some dimensions of an array; the others are left whole. */
  Window(Signature signature, View array, int[] dimensions) {
    axes = WindowAxis.of(signature.instruction());
    signature.require(
        axes.size() == dimensions.length,
        "needs a window of " + Units.count(dimensions.length, "dimension"));
    edges.addAll(Collections.nCopies(array.rank(), Edges.NONE));
    for (int i = 0; i < dimensions.length; i++) {
      edges.set(dimensions[i], axes.get(i).edges());
    }
    padded = View.rowMajor(Padding.paddedSizes(array, edges));
    View starts = padded;
    View under = View.rowMajor();
    for (int i = 0; i < dimensions.length; i++) {
      int d = dimensions[i];
      WindowAxis axis = axes.get(i);
      starts = starts.along(d, 0, axis.placeCount(array.size(d)), axis.stride());
      under = under.times(View.line(axis.size(), padded.stride(d) * axis.tapDilation()));
    }
    positions = starts;
    taps = under;
  }

  /** What makes the padded copy of an array of the sizes that this window was made for. */
  Padding padding(View array, ElementType type) {
    return new Padding(array, edges, padded, type);
  }

  /** The first element under the window at each position, with all the array's dimensions. */
  View positions() {
    return positions;
  }

  /** The elements under the window at its first position. */
  View taps() {
    return taps;
  }

  boolean isReversed(int windowDimension) {
    return axes.get(windowDimension).isReversed();
  }
}
