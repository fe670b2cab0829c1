package dev.dovetail.model.network;

import static java.util.Objects.requireNonNull;

import java.util.NavigableMap;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;

/**
 * The curves of one kind of traffic at several group sizes, and the times between and beyond those
 * sizes.
 */
record CurveFamily(Traffic traffic, NavigableMap<Integer, DoubleUnaryOperator> byMembers) {
  /** The time of traffic, which may be another kind that loads the links in proportion. */
  double micros(Traffic wanted, int members, double bytes) {
    int below = Objects.requireNonNullElse(byMembers.floorKey(members), byMembers.firstKey());
    int above = Objects.requireNonNullElse(byMembers.ceilingKey(members), byMembers.lastKey());
    double busBytes = bytes * wanted.busFactor(members);
    double weight =
        above == below ? 0 : Math.log((double) members / below) / Math.log((double) above / below);
    return (1 - weight) * at(below, busBytes) + weight * at(above, busBytes);
  }

  private double at(int members, double busBytes) {
    return requireNonNull(byMembers.get(members))
        .applyAsDouble(busBytes / traffic.busFactor(members));
  }
}
