package dev.dovetail.model.network;

import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.function.DoubleUnaryOperator;

/**
 * Time by size through measured points: continuous, and never decreasing.
 *
 * <p>Noise only ever adds time, and mostly to small sizes. So points that break the order are
 * pooled to their median (isotonic regression), which leaves clean data untouched. Between points
 * the time is a latency plus bytes over a bandwidth: a straight line, which predicts left-out
 * entries better than a spline does.
 */
public final class MeasuredCurve implements DoubleUnaryOperator {
  private final double[] sizes;
  private final double[] micros;

  /** The curve through these times, listed by size. */
  public MeasuredCurve(SortedMap<Long, List<Double>> microsByBytes) {
    sizes = microsByBytes.keySet().stream().mapToDouble(Long::doubleValue).toArray();
    micros =
        pooled(
            microsByBytes.values().stream()
                .mapToDouble(
                    times -> median(times.stream().mapToDouble(Double::doubleValue).toArray()))
                .toArray());
  }

  @Override
  public double applyAsDouble(double bytes) {
    int last = sizes.length - 1;
    if (bytes <= sizes[0]) {
      return micros[0];
    }
    if (bytes >= sizes[last]) {
      double average = micros[last] / sizes[last];
      return micros[last]
          + (bytes - sizes[last])
              * (last == 0 ? average : Math.clamp(slope(last - 1), average / 2, average));
    }
    int found = Arrays.binarySearch(sizes, bytes);
    int below = found >= 0 ? found : -found - 2;
    return micros[below] + (bytes - sizes[below]) * slope(below);
  }

  private double slope(int i) {
    return (micros[i + 1] - micros[i]) / (sizes[i + 1] - sizes[i]);
  }

  private static double[] pooled(double[] values) {
    double[] levels = values.clone();
    var poolStarts = new IntList();
    for (int i = 0; i < values.length; i++) {
      int start = i;
      double level = values[i];
      while (!poolStarts.isEmpty() && levels[poolStarts.last()] > level) {
        start = poolStarts.removeLast();
        level = median(Arrays.copyOfRange(values, start, i + 1));
      }
      Arrays.fill(levels, start, i + 1, level);
      poolStarts.add(start);
    }
    return levels;
  }

  /** The lower median, since an outlier is a slow run. */
  private static double median(double[] values) {
    Arrays.sort(values);
    return values[(values.length - 1) / 2];
  }
}
