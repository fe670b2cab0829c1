package dev.dovetail.explain;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads from an argument's sharding which devices hold the same part of it. */
final class Replicas {
  private static final Pattern TILED =
      Pattern.compile(
          "\\{devices=\\[([\\d,]+)](<=\\[[\\d,]+](?:T\\([\\d,]+\\))?|[\\d,]+)("
              + " last_tile_dim_replicate)?( metadata=.*)?}");

  private Replicas() {}

  /** Those that hold what device 0 does; empty for a sharding of any other form. */
  static Optional<int[]> ofFirstDevice(String sharding, int deviceCount) {
    if (sharding.equals("{replicated}")) {
      return Optional.of(Permutations.identity(deviceCount));
    }
    Matcher tiled = TILED.matcher(sharding);
    if (!tiled.matches()) {
      return Optional.empty();
    }
    if (tiled.group(3) == null) {
      return Optional.of(new int[] {0});
    }
    try {
      int copies = Integer.parseInt(tiled.group(1).substring(tiled.group(1).lastIndexOf(',') + 1));
      // All devices in the order of their tiles are one group, as a collective would spell it.
      String devices = tiled.group(2);
      int[] order =
          ReplicaGroups.parse(
                  devices.startsWith("<")
                      ? "[1," + deviceCount + "]" + devices
                      : "{{" + devices + "}}")
              .group(0);
      return IntStream.range(0, order.length)
          .filter(place ->
              order[place] == 0
                  && order.length == deviceCount
                  && copies > 0
                  && deviceCount % copies == 0)
          .mapToObj(place ->
              Arrays.copyOfRange(order, place / copies * copies, (place / copies + 1) * copies))
          .findFirst();
    } catch (InvalidInputException | NumberFormatException _) {
      // It is for another number of devices, as with --devices. Shardings only inform advice.
      return Optional.empty();
    }
  }
}
