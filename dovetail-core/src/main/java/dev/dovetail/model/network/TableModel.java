package dev.dovetail.model.network;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.cost.TableEntry;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Stream;

/**
 * Times from a table: the exact curve if it has one, else its curves of the same kind and reach.
 */
public final class TableModel {
  private final int domainSize;
  private final Map<ExactKey, MeasuredCurve> exact = new HashMap<>();
  private final Map<FallbackKey, CurveFamily> fallback = new HashMap<>();

  private enum Reach {
    ONE_DOMAIN,
    WHOLE_DOMAINS,
    PARTS_OF_DOMAINS
  }

  private record ExactKey(
      Traffic traffic, Reach reach, ReplicaGroups groups, Optional<ElementType> summed) {}

  private record FallbackKey(Traffic traffic, Reach reach) {}

  public TableModel(List<TableEntry> entries, int domainSize) {
    this.domainSize = domainSize;
    var exactPoints = new HashMap<ExactKey, SortedMap<Long, List<Double>>>();
    var pooledPoints = new HashMap<FallbackKey, Map<Integer, SortedMap<Long, List<Double>>>>();
    for (TableEntry entry : entries) {
      Route route = Route.of(entry.opcode(), entry.groups(), entry.pairs(), domainSize);
      if (entry.micros().isPresent() && route.members() > 1) {
        Stream.of(
                exactPoints.computeIfAbsent(
                    key(route, entry.groups(), entry.result()), _ -> new TreeMap<>()),
                pooledPoints
                    .computeIfAbsent(
                        new FallbackKey(route.traffic(), reach(route)), _ -> new HashMap<>())
                    .computeIfAbsent(route.members(), _ -> new TreeMap<>()))
            .forEach(points ->
                points
                    .computeIfAbsent(entry.bytes(), _ -> new ArrayList<>())
                    .add(entry.micros().getAsDouble()));
      }
    }
    exactPoints.forEach((key, points) -> exact.put(key, new MeasuredCurve(points)));
    pooledPoints.forEach((key, byMembers) -> {
      var curves = new TreeMap<Integer, DoubleUnaryOperator>();
      byMembers.forEach((members, points) -> curves.put(members, new MeasuredCurve(points)));
      fallback.put(key, new CurveFamily(key.traffic, curves));
    });
  }

  public OptionalDouble micros(Route route, ReplicaGroups groups, Shape result, double bytes) {
    if (route.members() == 1) {
      return OptionalDouble.empty();
    }
    MeasuredCurve curve = exact.get(key(route, groups, result));
    if (curve != null) {
      return OptionalDouble.of(curve.applyAsDouble(bytes));
    }
    CurveFamily family = fallback.get(new FallbackKey(route.traffic(), reach(route)));
    return family == null
        ? OptionalDouble.empty()
        : OptionalDouble.of(family.micros(route.traffic(), route.members(), bytes));
  }

  private ExactKey key(Route route, ReplicaGroups groups, Shape result) {
    Traffic traffic = route.traffic();
    return new ExactKey(
        traffic,
        reach(route),
        traffic.isPermute() ? ReplicaGroups.ALL : groups,
        traffic.adds()
            ? result.leaves().stream().map(ArrayShape::type).findFirst()
            : Optional.empty());
  }

  private Reach reach(Route route) {
    return route.domains() == 1
        ? Reach.ONE_DOMAIN
        : route.membersPerDomain() == domainSize ? Reach.WHOLE_DOMAINS : Reach.PARTS_OF_DOMAINS;
  }
}
