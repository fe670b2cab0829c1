package dev.dovetail.runtime.transport;

import dev.dovetail.check.Stories;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.plan.follow.Channels;
import dev.dovetail.plan.follow.Machine;
import dev.dovetail.plan.follow.Meeting;
import dev.dovetail.plan.follow.Task;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Lets devices in one process meet, by the rules that the hang checker uses. Its monitor guards the
 * meetings.
 */
final class Rendezvous implements Fabric, Machine.Observer {
  private final Liveness liveness;
  private final Channels channels = new Channels(this);
  private final Map<Meeting, Room> rooms = new HashMap<>();

  /** Where those who have come wait for the last. */
  private record Room(Liveness.Latch latch, SharedMemoryGroup.Table table) {}

  Rendezvous(Liveness liveness) {
    this.liveness = liveness;
  }

  @Override
  public synchronized Appointment post(Task task) {
    channels.post(task);
    return new Appointment() {
      @Override
      public boolean inGroup(Consumer<Group> work) {
        if (task.places().isEmpty()) {
          return false;
        }
        Room room = enter(task, 0, List.of(), _ -> {});
        room.latch.await();
        work.accept(new SharedMemoryGroup(room.table, task.places().getFirst().rank()));
        return true;
      }

      @Override
      public boolean transfer(List<MemorySegment> outgoing, List<MemorySegment> incoming) {
        // In a ring each device must offer both its parts before it waits for either.
        var entered = new ArrayList<Room>(2);
        for (int i = 0; i < task.places().size(); i++) {
          entered.add(
              enter(
                  task,
                  i,
                  task.places().get(i).sends() ? outgoing : incoming,
                  SharedMemoryGroup.Table::copyAcross));
        }
        entered.forEach(room -> room.latch.await());
        return task.places().stream().anyMatch(place -> !place.sends());
      }
    };
  }

  @Override
  public Map<Integer, List<ArrayValue>> finish(int device, List<ArrayValue> results) {
    return Map.of(device, results);
  }

  @Override
  public synchronized <T> T whileStill(Supplier<T> look) {
    return look.get();
  }

  @Override
  public void mismatched(Task first, Task second) {
    throw new HangException(
        first.device < second.device
            ? new Stories().mismatch(first, second)
            : new Stories().mismatch(second, first));
  }

  /** The last to come does the work that needs all, and lets them go. */
  private Room enter(
      Task task, int index, List<MemorySegment> offered, Consumer<SharedMemoryGroup.Table> byLast) {
    Meeting meeting = task.meetings().get(index);
    Room room;
    synchronized (this) {
      room =
          rooms.computeIfAbsent(
              meeting,
              _ -> new Room(liveness.newGate(), new SharedMemoryGroup.Table(meeting.size())));
      room.table.offer(task.places().get(index).rank(), offered);
      if (!meeting.arrive(task)) {
        return room;
      }
      rooms.remove(meeting);
    }
    byLast.accept(room.table);
    room.latch.open();
    return room;
  }
}
