package dev.dovetail.plan;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Instruction;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The streams that a plan uses besides the compute stream, indexed from 0. Those that communicate
 * come first. {@link StreamChoice} says which start gets which.
 */
public final class Streams {

  private final int collectiveStreams;
  private final IdentityHashMap<Instruction, DeviceStream> chosen;
  private final List<DeviceStream> used;
  private final Map<DeviceStream, Integer> indices = new HashMap<>();
  private final int communicationCount;
  private final BitSet takenInTurn = new BitSet();
  private final boolean turnsAreCertain;
  private final BitSet unsure = new BitSet();

  Streams(
      int collectiveStreams,
      IdentityHashMap<Instruction, DeviceStream> chosen,
      Set<DeviceStream> communicating,
      Set<DeviceStream> takenInTurn,
      boolean turnsAreCertain) {
    this.collectiveStreams = collectiveStreams;
    this.chosen = chosen;
    this.turnsAreCertain = turnsAreCertain;
    communicationCount = communicating.size();
    used =
        Stream.concat(communicating.stream().sorted(), chosen.values().stream().distinct().sorted())
            .distinct()
            .toList();
    used.forEach(stream -> indices.put(stream, indices.size()));
    takenInTurn.stream()
        .filter(communicating::contains)
        .forEach(stream -> this.takenInTurn.set(indexOf(stream)));
    takenInTurn.stream()
        .filter(indices::containsKey)
        .forEach(stream -> unsure.set(indexOf(stream)));
  }

  /** How many streams collectives take in turn. */
  public int collectiveStreams() {
    return collectiveStreams;
  }

  /** The streams that communicate are those below this number. */
  public int communicationCount() {
    return communicationCount;
  }

  /** Whether all async communication runs in the order in which it is issued. */
  public boolean isOneQueue() {
    return communicationCount == 1;
  }

  public int count() {
    return used.size();
  }

  public DeviceStream get(int index) {
    return used.get(index);
  }

  /** Whether communication comes to a stream by turns, which any change to the module can shift. */
  public boolean isTakenInTurn(int index) {
    return index >= 0 && takenInTurn.get(index);
  }

  /** Whether XLA is sure to choose these streams, if it first rewrites the module or does not. */
  public boolean areCertain(boolean afterRewrite) {
    return takenInTurn.isEmpty() || (turnsAreCertain && !afterRewrite);
  }

  /** Whether work on a stream may queue behind communication, and so wait for other devices. */
  public boolean mayWaitForPeers(int index) {
    return index < communicationCount || isUnsure(index);
  }

  /** Whether work shown on a stream may in truth queue behind work that is shown on another. */
  boolean isUnsure(int index) {
    return unsure.get(index);
  }

  /** Whether work on two streams is sure to share one queue, however the turns fall. */
  public boolean shareQueue(int first, int second) {
    return first == second && !isTakenInTurn(first);
  }

  /** The overlapping-ranks rule for a new order: two such starts may not be in flight together. */
  public boolean mayDeadlock(Thunk.Start first, Thunk.Start second) {
    return !shareQueue(first.stream(), second.stream())
        && !Communication.areSafeTogether(first.communications(), second.communications());
  }

  int of(Instruction start) {
    return indexOf(requireNonNull(chosen.get(start)));
  }

  private int indexOf(DeviceStream stream) {
    return requireNonNull(indices.get(stream));
  }
}
