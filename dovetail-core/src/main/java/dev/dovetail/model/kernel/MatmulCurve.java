package dev.dovetail.model.kernel;

import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.ElementType;
import java.util.List;

/**
 * The time of a matrix product on tensor cores, in a short benchmark.
 *
 * @param tflops the rate that very large products approach
 * @param extraDepth the cost of starting and storing a tile, as more of the dimension k
 * @param halfRateTiles the number of 128 by 128 tiles that reaches about half the rate
 */
public record MatmulCurve(
    double tflops, double overheadMicros, double extraDepth, double halfRateTiles) {
  /** The keys of the components, in their order. */
  public static final List<String> FIELDS =
      List.of("tflops", "overhead_us", "extra_depth", "half_rate_tiles");

  private static final double TILE = 128;

  public static MatmulCurve of(Cluster cluster, String family) {
    double[] values =
        FIELDS.stream()
            .mapToDouble(field -> cluster.number("matmul." + family + "." + field))
            .toArray();
    return new MatmulCurve(values[0], values[1], values[2], values[3]);
  }

  /** The curve that serves a type: {@code fp8}, {@code bf16} or {@code tf32}. */
  public static String family(ElementType type) {
    return type.bits() <= 8 ? "fp8" : type.bits() <= 16 ? "bf16" : "tf32";
  }

  public double micros(Product product) {
    return overheadMicros + workMicros(product);
  }

  double workMicros(Product product) {
    double tiles = product.sums() / (TILE * TILE);

    // Too few tiles leave cores idle, which costs as much as having more.
    return 2
        * TILE
        * TILE
        * Math.hypot(tiles, 1.75 * halfRateTiles)
        * (product.depth() / packing(product.type()) + extraDepth)
        / (tflops * 1e6);
  }

  /** Tensor cores multiply two 4-bit floats in the time of one 8-bit one. */
  static double packing(ElementType type) {
    return type == ElementType.F4E2M1FN ? 2 : 1;
  }
}
