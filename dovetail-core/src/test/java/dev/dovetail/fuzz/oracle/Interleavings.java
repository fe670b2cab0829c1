package dev.dovetail.fuzz.oracle;

import java.nio.IntBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tries every order in which the queues of all streams can move. An entry starts when it heads its
 * queue and no kernel that excludes it runs. It ends when all whom it meets have started.
 *
 * <p>A move that can exclude no other only enables more, so those are made at once, and the search
 * branches on the rest. A state is the number of starts and ends so far, for each queue.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"}) // Equal work is not the same work.
final class Interleavings {
  private final List<List<Entry>> queues;
  private final Map<List<Entry>, Integer> numbers = new IdentityHashMap<>();

  /**
   * For each entry, those that exclude it and that its device does not order before or after it.
   */
  private final Map<Entry, List<Entry>> rivals = new IdentityHashMap<>();

  /** Takes each device's entries in the order of their issue. */
  Interleavings(List<List<Entry>> entriesByDevice) {
    queues = new ArrayList<>();
    for (List<Entry> entries : entriesByDevice) {
      for (int at = 0; at < entries.size(); at++) {
        Entry entry = entries.get(at);
        if (numbers.putIfAbsent(entry.queue, queues.size()) == null) {
          queues.add(entry.queue);
        }
        rivals.put(entry, new ArrayList<>(0));
        for (int earlier = entry.follows.nextClearBit(0);
            earlier < at;
            earlier = entry.follows.nextClearBit(earlier + 1)) {
          if (entry.excludes(entries.get(earlier))) {
            rivals.get(entry).add(entries.get(earlier));
            rivals.get(entries.get(earlier)).add(entry);
          }
        }
      }
    }
  }

  /** For each way that the program can end, whether all queues have emptied. */
  Set<Boolean> endings() {
    var endings = new HashSet<Boolean>();
    var seen = new HashSet<IntBuffer>();
    var unvisited = new ArrayDeque<int[]>();
    unvisited.push(new int[queues.size()]);
    while (!unvisited.isEmpty() && endings.size() < 2) {
      int[] state = unvisited.pop();
      settle(state);
      if (!seen.add(IntBuffer.wrap(state))) {
        continue;
      }
      List<Entry> startable = heads(state).filter(head -> canStart(head, state)).toList();
      if (startable.isEmpty()) {
        endings.add(heads(state).findAny().isEmpty());
      }
      for (Entry entry : contest(startable, state)) {
        int[] next = state.clone();
        next[numbers.get(entry.queue)]++;
        unvisited.push(next);
      }
    }
    return endings;
  }

  /**
   * The starts to try. Where one device must take one of its own before any other rival of them can
   * come, the order in which the other devices choose makes no difference.
   */
  private List<Entry> contest(List<Entry> startable, int[] state) {
    for (Entry entry : startable) {
      List<Entry> own = startable.stream().filter(other -> other.device == entry.device).toList();
      if (own.stream()
          .flatMap(one -> rivals.get(one).stream())
          .allMatch(rival ->
              hasEnded(rival, state)
                  || own.stream().anyMatch(first -> first.queue == rival.queue))) {
        return own;
      }
    }
    return startable;
  }

  private void settle(int[] state) {
    boolean hasMoved = true;
    while (hasMoved) {
      hasMoved = false;
      for (int number = 0; number < queues.size(); number++) {
        List<Entry> queue = queues.get(number);
        while (state[number] < 2 * queue.size()
            && canMoveFreely(queue.get(state[number] / 2), state)) {
          state[number]++;
          hasMoved = true;
        }
      }
    }
  }

  private boolean canMoveFreely(Entry head, int[] state) {
    if (!hasStarted(head, state)) {
      return canStart(head, state) && all(rivals.get(head), rival -> hasEnded(rival, state));
    }
    return all(
        head.meetings,
        meeting ->
            meeting.isSound() && all(meeting.parts(), part -> hasStarted(part.entry(), state)));
  }

  private boolean canStart(Entry head, int[] state) {
    return !hasStarted(head, state)
        && (head.after.isEmpty() || hasEnded(head.after.get(), state))
        && all(rivals.get(head), rival -> !hasStarted(rival, state) || hasEnded(rival, state));
  }

  private Stream<Entry> heads(int[] state) {
    return IntStream.range(0, queues.size())
        .filter(number -> state[number] < 2 * queues.get(number).size())
        .mapToObj(number -> queues.get(number).get(state[number] / 2));
  }

  private boolean hasStarted(Entry entry, int[] state) {
    return state[numbers.get(entry.queue)] > 2 * entry.position;
  }

  private boolean hasEnded(Entry entry, int[] state) {
    return state[numbers.get(entry.queue)] > 2 * entry.position + 1;
  }

  /** A stream for each test would take most of the search's time. */
  private static <T> boolean all(Collection<T> items, Predicate<T> test) {
    for (T item : items) {
      if (!test.test(item)) {
        return false;
      }
    }
    return true;
  }
}
