package dev.dovetail.plan.follow;

import java.util.HashMap;
import java.util.Map;

/** How often one device has issued each send and receive that has windows. */
final class Executions {
  private Map<Operation, Long> counts = new HashMap<>();

  /**
   * Counts an issue, and says which execution it is as far as its windows care. Once an operation
   * has run under a guess it can no longer be counted, and stays at -1 less the count so far.
   */
  long next(Operation operation, boolean isGuessed) {
    if (!operation.hasWindows()) {
      return 0;
    }
    long known = counts.getOrDefault(operation, 0L);
    long count = known >= 0 && isGuessed ? -1 - known : known;
    counts.put(operation, count < 0 ? count : count + 1);
    return count < 0 ? count : operation.representative(count);
  }

  Map<Operation, Long> saved() {
    return Map.copyOf(counts);
  }

  void restore(Map<Operation, Long> saved) {
    counts = new HashMap<>(saved);
  }

  /** How often all that was issued since a save can be repeated before a window opens or closes. */
  long repeatsLeft(Map<Operation, Long> saved) {
    long repeats = Long.MAX_VALUE;
    for (var counted : counts.entrySet()) {
      long before = saved.getOrDefault(counted.getKey(), 0L);
      long now = counted.getValue();
      if (now != before) {
        repeats =
            Math.min(
                repeats,
                now < 0
                    ? 0
                    : Math.max(0, counted.getKey().nextChange(before) - now) / (now - before));
      }
    }
    return repeats;
  }

  /** Counts all that was issued since a save so many times more. */
  void repeat(Map<Operation, Long> saved, long times) {
    counts.replaceAll((operation, now) -> now + times * (now - saved.getOrDefault(operation, 0L)));
  }
}
