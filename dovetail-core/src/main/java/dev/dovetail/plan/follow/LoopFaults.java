package dev.dovetail.plan.follow;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * The loops that are seen not to end, whether they communicate or not, or to end otherwise than
 * their {@code known_trip_count} says.
 */
public final class LoopFaults {
  private final Map<List<Object>, Fault> found = new LinkedHashMap<>();

  /** What is wrong with a loop. */
  public enum Kind {
    ENDLESS,
    MISCOUNTED,
    /** Only constants, ids and counters decide it, yet it could not be followed to its end. */
    UNFOLLOWED
  }

  /**
   * The first sighting of a fault in the loop at an id of a block.
   *
   * @param isSurelyReached whether the device comes to the loop whatever the data
   */
  public record Fault(Kind kind, Block block, int id, int device, boolean isSurelyReached) {}

  LoopFaults() {}

  public static List<Fault> of(Plan plan, int firstDevice, int deviceCount) {
    Guide guide = Guide.forLoops(plan);
    if (guide.isSteered(plan.entry())) {
      Itineraries.follow(guide, firstDevice, deviceCount);
    }
    return guide.loopFaults.found.values().stream()
        .filter(fault -> !guide.dependsOnData(fault.block.thunk(fault.id).instruction()))
        .toList();
  }

  void note(
      Block block, int id, int device, Context context, Iterations.Exit exit, long iterations) {
    OptionalLong stated = ((Thunk.Loop) block.thunk(id)).tripCount();
    boolean isWrong =
        switch (exit) {
          case ENDS -> stated.isPresent() && stated.getAsLong() != iterations;
          case NEVER -> true;
          case UNKNOWN -> stated.isEmpty() && context.guesses().isEmpty();
        };
    if (isWrong) {
      Kind kind =
          stated.isPresent()
              ? Kind.MISCOUNTED
              : exit == Iterations.Exit.NEVER ? Kind.ENDLESS : Kind.UNFOLLOWED;
      found.putIfAbsent(
          List.of(kind, block, id),
          new Fault(kind, block, id, device, context.guesses().isEmpty()));
    }
  }
}
