package dev.dovetail.fuzz;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The ways in which one program divides its devices. They are few, so that operations meet. */
final class Devices {
  private static final List<Integer> COUNTS = List.of(2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 6, 8);

  private final Dice dice;
  private final int count;
  private final List<List<List<Integer>>> evenGroupings = new ArrayList<>();

  Devices(Dice dice) {
    this.dice = dice;
    count = dice.among(COUNTS);
    evenGroupings.add(List.of(ids().toList()));
    if (count >= 4) {
      evenGroupings.add(groupedBy(id -> id / 2));
      if (dice.oneIn(2)) {
        evenGroupings.add(groupedBy(id -> id % 2));
      }
    }
    if (count > 4 && dice.oneIn(2)) {
      evenGroupings.add(groupedBy(id -> id / (count / 2)));
    }
    if (dice.oneIn(8)) {
      evenGroupings.add(List.of(ids().toList().reversed()));
    }
  }

  int count() {
    return count;
  }

  List<List<Integer>> all() {
    return evenGroupings.getFirst();
  }

  List<List<Integer>> evenGroups() {
    return dice.among(evenGroupings);
  }

  /** Groups that now and then differ in size. */
  List<List<Integer>> groups() {
    int mask = mask();
    return dice.oneIn(8) ? groupedBy(id -> mask >> id & 1) : evenGroups();
  }

  /** A chain, or a ring, along the devices or along each group. */
  List<List<Integer>> pairs(boolean isRing) {
    boolean isBackward = dice.oneIn(3);
    var pairs = new ArrayList<List<Integer>>();
    for (List<Integer> group : dice.oneIn(4) ? evenGroups() : all()) {
      List<Integer> path = isBackward ? group.reversed() : group;
      for (int i = 0; i < path.size() - (isRing ? 0 : 1); i++) {
        pairs.add(List.of(path.get(i), path.get((i + 1) % path.size())));
      }
    }
    return pairs;
  }

  /** Some devices but not all. */
  int mask() {
    List<List<Integer>> groups = evenGroups();
    return groups.size() > 1 && dice.oneIn(2)
        ? maskOf(dice.among(groups))
        : 1 + dice.below((1 << count) - 2);
  }

  int maskOf(List<Integer> group) {
    return group.stream().mapToInt(id -> 1 << id).sum();
  }

  int others(int mask) {
    return ~mask & ((1 << count) - 1);
  }

  private Stream<Integer> ids() {
    return IntStream.range(0, count).boxed();
  }

  private List<List<Integer>> groupedBy(Function<Integer, Integer> key) {
    return List.copyOf(
        ids().collect(Collectors.groupingBy(key, TreeMap::new, Collectors.toList())).values());
  }
}
