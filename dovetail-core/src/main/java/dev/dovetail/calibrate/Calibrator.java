package dev.dovetail.calibrate;

import dev.dovetail.cost.Cluster;
import dev.dovetail.model.kernel.MatmulCurve;
import dev.dovetail.model.network.FittedCurve;
import dev.dovetail.model.network.NetworkModel;
import dev.dovetail.model.network.Traffic;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Fits curves within a domain first, then the network that builds on them, then matrix products.
 */
final class Calibrator {
  private final List<Sample> samples;
  private final Consumer<String> notes;
  private Cluster cluster;

  Calibrator(Cluster base, List<Sample> samples, Consumer<String> notes) {
    this.cluster = base;
    this.samples = samples;
    this.notes = notes;
  }

  Cluster fit() {
    List<Sample.OfExchange> kinds = only(Sample.OfExchange.class);
    var base = new NetworkModel(cluster);
    Calibration.grouped(
            kinds.stream().filter(sample -> sample.route().domains() == 1).toList(),
            sample -> sample.route().traffic())
        .forEach((traffic, alike) -> fitDomain(traffic, alike, base));
    List<Sample.OfExchange> across =
        kinds.stream().filter(sample -> sample.route().domains() > 1).toList();
    if (!across.isEmpty()) {
      fitNetwork(across);
    }
    Calibration.grouped(
            only(Sample.OfProduct.class), sample -> MatmulCurve.family(sample.product().type()))
        .forEach(this::fitProducts);
    return cluster;
  }

  /** The base's other group sizes go too: they describe other hardware than the measured ones. */
  private void fitDomain(Traffic traffic, List<Sample.OfExchange> alike, NetworkModel base) {
    cluster = cluster.without("domain." + traffic.text() + ".");
    Calibration.grouped(alike, sample -> sample.route().members())
        .forEach((members, sized) -> {
          Sample.OfExchange largest =
              Collections.max(sized, Comparator.comparingDouble(Sample.OfExchange::bytes));
          double latency = base.micros(largest.route(), 0);
          double scale = largest.micros() / base.micros(largest.route(), largest.bytes());
          double[] start = {latency, 2 * scale, 1e9 / base.micros(largest.route(), 1e12) / scale};
          double[] fitted =
              Fit.parameters(
                  sized,
                  start,
                  values ->
                      sample ->
                          new FittedCurve(values[0], values[1], values[2])
                              .applyAsDouble(sample.bytes()));
          cluster =
              with(
                  cluster,
                  "domain." + traffic.text() + "." + members + ".",
                  List.of("latency_us", "ramp_us", "gb_per_s"),
                  fitted);
        });
  }

  private void fitNetwork(List<Sample.OfExchange> across) {
    SortedMap<Traffic, List<Sample.OfExchange>> byExchange =
        Calibration.grouped(across, sample -> sample.route().traffic());
    // A base without a handshake time does not gain one.
    List<String> shared =
        Stream.of("gb_per_s", "hop_us", "domain_hop_us", "handshake_us")
            .filter(field -> !cluster.numbers("network." + field).isEmpty())
            .toList();
    refit(across, "network.", shared);
    if (byExchange.size() > 1) {
      byExchange.forEach((traffic, alike) -> {
        cluster =
            cluster.with(
                "network.efficiency." + traffic.text(),
                new NetworkModel(cluster).efficiency(traffic));
        refit(alike, "network.efficiency.", List.of(traffic.text()));
      });
      refit(across, "network.", shared.subList(1, shared.size()));
    }
  }

  private void refit(List<Sample.OfExchange> measured, String prefix, List<String> fields) {
    Cluster before = cluster;
    cluster =
        with(
            before,
            prefix,
            fields,
            Fit.parameters(
                measured,
                values(prefix, fields),
                values -> {
                  var model = new NetworkModel(with(before, prefix, fields, values));
                  return sample -> model.micros(sample.route(), sample.bytes());
                }));
  }

  private void fitProducts(String family, List<Sample.OfProduct> measured) {
    String prefix = "matmul." + family + ".";
    double peak = cluster.number(prefix + "peak_tflops");
    double[] fitted =
        Fit.parameters(
            measured,
            values(prefix, MatmulCurve.FIELDS),
            values ->
                sample ->
                    new MatmulCurve(values[0], values[1], values[2], values[3])
                        .micros(sample.product()));
    if (fitted[0] > peak) {
      notes.accept(
          "The table's "
              + family
              + " products run faster than the GPU's "
              + prefix
              + "peak_tflops of "
              + Math.round(peak)
              + ", so they cannot be right, and the base's curve is kept.");
    } else {
      cluster = with(cluster, prefix, MatmulCurve.FIELDS, fitted);
    }
  }

  private double[] values(String prefix, List<String> fields) {
    return fields.stream().mapToDouble(field -> cluster.number(prefix + field)).toArray();
  }

  private static Cluster with(
      Cluster cluster, String prefix, List<String> fields, double[] values) {
    Cluster changed = cluster;
    for (int i = 0; i < values.length; i++) {
      changed = changed.with(prefix + fields.get(i), values[i]);
    }
    return changed;
  }

  private <S extends Sample> List<S> only(Class<S> kind) {
    return samples.stream().filter(kind::isInstance).map(kind::cast).toList();
  }
}
