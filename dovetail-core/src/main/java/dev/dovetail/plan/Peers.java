package dev.dovetail.plan;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.util.UnionFind;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Who meets whom, as flattened ids. A module has few distinct values of this, shared by all the
 * operations that spell them alike, so work done per value does not grow with the module.
 */
public final class Peers {
  private final ReplicaGroups groups;
  private final List<SourceTargetPair> pairs;
  private final boolean isPairwise;
  private final int[] groupOfDevice;
  private final int largestGroupSize;
  private final Map<Peers, Boolean> safeBeside = new ConcurrentHashMap<>();

  Peers(ReplicaGroups groups, int deviceCount) {
    this(groups, List.of(), false, deviceCount);
  }

  private Peers(
      ReplicaGroups groups, List<SourceTargetPair> pairs, boolean isPairwise, int deviceCount) {
    this.isPairwise = isPairwise;
    this.groups = groups;
    this.pairs = List.copyOf(pairs);
    groupOfDevice = new int[deviceCount];
    Arrays.fill(groupOfDevice, -1);
    int largest = 0;
    for (int index = 0; index < groups.count(); index++) {
      int[] group = groups.group(index);
      largest = Math.max(largest, group.length);
      for (int device : group) {
        groupOfDevice[device] = index;
      }
    }
    largestGroupSize = largest;
  }

  /** Pairs, whose groups are the sets of devices that they connect. */
  static Peers ofPairs(List<SourceTargetPair> pairs, int deviceCount) {
    var connected = new UnionFind(deviceCount);
    pairs.forEach(pair -> connected.union(pair.source(), pair.target()));
    Map<Integer, List<Integer>> sets =
        pairs.stream()
            .flatMap(pair -> Stream.of(pair.source(), pair.target()))
            .distinct()
            .sorted()
            .collect(Collectors.groupingBy(connected::find, TreeMap::new, Collectors.toList()));
    return new Peers(ReplicaGroups.of(List.copyOf(sets.values())), pairs, true, deviceCount);
  }

  boolean isPairwise() {
    return isPairwise;
  }

  public ReplicaGroups groups() {
    return groups;
  }

  public List<SourceTargetPair> pairs() {
    return pairs;
  }

  public int deviceCount() {
    return groupOfDevice.length;
  }

  /** The index of a device's group; -1 if it takes no part. */
  public int groupOf(int device) {
    return groupOfDevice[device];
  }

  public int largestGroupSize() {
    return largestGroupSize;
  }

  /**
   * The overlapping-ranks rule. Kernels on different streams start in no fixed order, which can
   * deadlock when two groups differ and yet share two devices.
   */
  public boolean isSafeBeside(Peers other) {
    Boolean known = safeBeside.get(other);
    return known != null
        ? known
        : safeBeside.computeIfAbsent(
            other, _ -> groups.equals(other.groups) || !sharesTwoDevices(other::groupOf));
  }

  /** Whether some group holds two devices of one set; a device in no set maps to -1. */
  boolean sharesTwoDevices(IntUnaryOperator setOfDevice) {
    for (int index = 0; index < groups.count(); index++) {
      var seen = new HashSet<Integer>();
      for (int device : groups.group(index)) {
        int set = setOfDevice.applyAsInt(device);
        if (set >= 0 && !seen.add(set)) {
          return true;
        }
      }
    }
    return false;
  }
}
