package dev.dovetail.plan.follow;

import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Peers;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The sets of devices that are sure to hold the same value. */
public final class Agreement {
  /** Each device's set, numbered in order of first appearance. */
  private final int[] sets;

  private final int hash;

  private Agreement(int[] sets) {
    this.sets = sets;
    this.hash = Arrays.hashCode(sets);
  }

  /** Devices agree where their keys are equal. */
  static Agreement by(int deviceCount, IntFunction<Object> key) {
    var numbers = new HashMap<Object, Integer>();
    return new Agreement(
        IntStream.range(0, deviceCount)
            .map(device -> numbers.computeIfAbsent(key.apply(device), _ -> numbers.size()))
            .toArray());
  }

  int deviceCount() {
    return sets.length;
  }

  /** The number of a device's set. */
  public int setOf(int device) {
    return sets[device];
  }

  Agreement and(Agreement other) {
    return by(sets.length, device -> (long) sets[device] * sets.length + other.sets[device]);
  }

  /** Whether the devices of each group agree among themselves. */
  public boolean covers(Peers peers) {
    return IntStream.range(0, peers.groups().count())
        .allMatch(index ->
            Arrays.stream(peers.groups().group(index))
                    .map(device -> sets[device])
                    .distinct()
                    .count()
                == 1);
  }

  /** The agreement on a collective's result, given this one on its operand. */
  Agreement after(Opcode opcode, Peers peers) {
    if (opcode == Opcode.COLLECTIVE_PERMUTE) {
      Map<Integer, Integer> sources =
          peers.pairs().stream()
              .collect(Collectors.toMap(SourceTargetPair::target, pair -> sets[pair.source()]));
      return by(sets.length, device -> sources.getOrDefault(device, -1));
    }
    // Groups that put in the same values get the same result, so agreement composes across axes.
    var inputs = new HashMap<List<Integer>, Integer>();
    var keys = new Object[sets.length];
    Arrays.setAll(keys, device -> device);
    for (int index = 0; index < peers.groups().count(); index++) {
      int[] group = peers.groups().group(index);
      int input =
          inputs.computeIfAbsent(
              Arrays.stream(group)
                  .limit(opcode == Opcode.COLLECTIVE_BROADCAST ? 1 : group.length)
                  .mapToObj(device -> sets[device])
                  .toList(),
              _ -> inputs.size());
      for (int rank = 0; rank < group.length; rank++) {
        keys[group[rank]] =
            List.of(
                input, opcode == Opcode.REDUCE_SCATTER || opcode == Opcode.ALL_TO_ALL ? rank : 0);
      }
    }
    return by(sets.length, device -> keys[device]);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Agreement that && hash == that.hash && Arrays.equals(sets, that.sets);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
