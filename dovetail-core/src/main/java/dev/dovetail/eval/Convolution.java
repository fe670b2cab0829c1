package dev.dovetail.eval;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.Keys;
import java.util.List;

/** A convolution as a {@link Dot} of the input's patches with the filter, batched over groups. */
final class Convolution {
  /**
   * The dimensions of one array, as {@code dim_labels} names them.
   *
   * @param outer the batch, or a filter's output features
   * @param feature the features, or a filter's input features
   * @param spatial the others, in the window's order
   */
  private record Labels(int outer, int feature, List<Integer> spatial) {
    static Labels of(Signature signature, String text, String letters, int rank) {
      String expected = letters + "0123456789".substring(0, Math.clamp(rank - 2L, 0, 10));
      List<Integer> places = expected.chars().mapToObj(text::indexOf).toList();
      signature.require(
          text.length() == rank && expected.length() == rank && !places.contains(-1),
          "expected an order of '" + expected + "' in dim_labels, but found " + text);
      return new Labels(places.get(0), places.get(1), places.subList(2, rank));
    }

    int[] spatialDimensions() {
      return spatial.stream().mapToInt(Integer::intValue).toArray();
    }
  }

  /** A dimension cut into groups, and the part that one group has. */
  private record Groups(View all, View one) {
    static Groups of(Signature signature, View array, int dimension, long count) {
      long size = array.size(dimension);
      signature.require(
          count > 0 && size % count == 0,
          "cannot cut a dimension of " + size + " into " + count + " groups");
      long stride = array.stride(dimension);
      return new Groups(View.line(count, size / count * stride), View.line(size / count, stride));
    }
  }

  private Convolution() {}

  static Kernel.OfArrays kernel(Signature signature) {
    signature.requireOperands(2);
    ArrayShape shape = signature.result();
    String[] labels = Keys.DIM_LABELS.of(signature.instruction()).split("_|->", -1);
    signature.require(labels.length == 3, "expected dim_labels such as b01f_01io->b01f");
    int rank = shape.rank();
    signature.require(
        signature.operand(0).rank() == rank && signature.operand(1).rank() == rank,
        "needs operands of its result's rank");
    Labels in = Labels.of(signature, labels[0], "bf", rank);
    Labels weights = Labels.of(signature, labels[1], "oi", rank);
    Labels out = Labels.of(signature, labels[2], "bf", rank);
    long featureGroups = Keys.FEATURE_GROUP_COUNT.of(signature.instruction());
    long batchGroups = Keys.BATCH_GROUP_COUNT.of(signature.instruction());
    signature.require(
        featureGroups == 1 || batchGroups == 1, "cannot group both features and batches");

    ElementType inputType = signature.operand(0).type();
    var window = new Window(signature, View.of(signature.operand(0)), in.spatialDimensions());
    Padding padding = window.padding(View.of(signature.operand(0)), inputType);
    Groups features = Groups.of(signature, window.positions(), in.feature(), featureGroups);
    Groups batch = Groups.of(signature, window.positions(), in.outer(), batchGroups);
    var patches =
        new Dot.Factor(
            inputType,
            batchGroups > 1 ? batch.all() : features.all(),
            batch.one().times(window.positions().select(in.spatialDimensions())),
            window.taps().times(features.one()));

    View filter = View.of(signature.operand(1));
    View filterTaps = filter.select(weights.spatialDimensions(), new int[] {weights.feature()});
    for (int i = 0; i < rank - 2; i++) {
      filterTaps = window.isReversed(i) ? filterTaps.reversed(i) : filterTaps;
    }
    Groups filters = Groups.of(signature, filter, weights.outer(), featureGroups * batchGroups);
    Groups results =
        Groups.of(signature, View.of(shape), out.feature(), featureGroups * batchGroups);
    var dot =
        new Dot(
            signature,
            patches,
            new Dot.Factor(signature.operand(1).type(), filters.all(), filters.one(), filterTaps),
            results
                .all()
                .times(View.of(shape).select(new int[] {out.outer()}, out.spatialDimensions()))
                .times(results.one()),
            shape.type());
    return operands ->
        ArrayValue.of(
            shape,
            dot.apply(
                padding.apply(operands[0].data(), ArrayValue.storage(Long.BYTES)),
                operands[1].data()));
  }
}
