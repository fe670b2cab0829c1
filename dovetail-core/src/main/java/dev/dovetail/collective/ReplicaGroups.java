package dev.dovetail.collective;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Disjoint groups of ids, each in rank order. No groups at all means one group of every id. Two
 * values are equal when they list the same groups in the same order, however each was spelled.
 */
public final class ReplicaGroups {
  /** No groups: one group of every id. */
  public static final ReplicaGroups ALL = of(List.of());

  private final int[][] groups;
  private final int hash;

  ReplicaGroups(int[][] groups) {
    var seen = new BitSet();
    for (int[] group : groups) {
      if (group.length == 0) {
        throw new IllegalArgumentException("a group is empty");
      }
      for (int id : group) {
        if (id < 0 || id >= DeviceGrid.MAX_DEVICES || seen.get(id)) {
          throw new IllegalArgumentException(
              "the id "
                  + id
                  + (id >= 0 && id < DeviceGrid.MAX_DEVICES
                      ? " appears twice"
                      : " is out of range"));
        }
        seen.set(id);
      }
    }
    this.groups = groups;
    this.hash = Arrays.deepHashCode(groups);
  }

  /** These groups, which must be disjoint and not empty. */
  public static ReplicaGroups of(List<List<Integer>> groups) {
    return new ReplicaGroups(
        groups.stream()
            .map(group -> group.stream().mapToInt(Integer::intValue).toArray())
            .toArray(int[][]::new));
  }

  /** The {@code replica_groups} of a collective. For a start, see {@link Collectives#operation}. */
  public static ReplicaGroups of(Instruction collective) {
    return Keys.REPLICA_GROUPS.written(collective).map(GroupExpansion::parse).orElse(ALL);
  }

  /** Reads {@code {{0,1},{2,3}}}, {@code [2,2]<=[4]} or {@code mesh['a'=2,'b'=2] {'b'}}. */
  public static ReplicaGroups parse(String text) {
    return GroupExpansion.parse(Attribute.of(Keys.REPLICA_GROUPS.name(), text));
  }

  /** Whether no groups are listed. */
  public boolean isEmpty() {
    return groups.length == 0;
  }

  /** The number of groups listed. */
  public int count() {
    return groups.length;
  }

  /** One group's ids. */
  public int[] group(int index) {
    return groups[index].clone();
  }

  /** Every group's ids. */
  public List<List<Integer>> toLists() {
    return Arrays.stream(groups).map(group -> Arrays.stream(group).boxed().toList()).toList();
  }

  /** The size that all groups have; empty if they differ or there are none. */
  public OptionalInt uniformSize() {
    return !isEmpty() && Arrays.stream(groups).allMatch(group -> group.length == groups[0].length)
        ? OptionalInt.of(groups[0].length)
        : OptionalInt.empty();
  }

  /** The largest id listed; -1 if there is none. */
  public int largestId() {
    return Arrays.stream(groups).flatMapToInt(Arrays::stream).max().orElse(-1);
  }

  /** The ids that meet the given one, in rank order, out of so many ids in all. */
  public List<Integer> groupOf(int id, int idCount) {
    return orAll(idCount).toLists().stream()
        .filter(group -> group.contains(id))
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("the id " + id + " is in no group of " + this));
  }

  /** These groups, or one group of so many ids if none are listed. */
  public ReplicaGroups orAll(int idCount) {
    return isEmpty() ? new ReplicaGroups(new int[][] {Permutations.identity(idCount)}) : this;
  }

  /** Whether each is the other's transpose. */
  public boolean isOrthogonalTo(ReplicaGroups other) {
    return uniformSize().equals(OptionalInt.of(other.count()))
        && other.uniformSize().equals(OptionalInt.of(count()))
        && IntStream.range(0, count())
            .allMatch(i ->
                IntStream.range(0, other.count())
                    .allMatch(j -> groups[i][j] == other.groups[j][i]));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ReplicaGroups that
        && hash == that.hash
        && Arrays.deepEquals(groups, that.groups);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  /** The groups as HLO lists them. */
  @Override
  public String toString() {
    return Arrays.deepToString(groups).replace('[', '{').replace(']', '}').replace(" ", "");
  }
}
