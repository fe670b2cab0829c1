package dev.dovetail.fuzz.oracle;

import dev.dovetail.eval.Value;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Who meets whom: the n-th operation of each device on one group, or on one source and target. */
final class Meetings {
  private record Channel(boolean isPair, List<Integer> devices) {}

  private record Seat(Channel channel, int device) {}

  private record Slot(Channel channel, int position) {}

  /** One device's part in a meeting. Its kind must be that of the others. */
  record Part(Entry entry, String kind, List<Later> operands) {}

  static final class Meeting {
    final List<Integer> devices;
    private final Map<Integer, Part> parts = new HashMap<>();

    private final Set<String> kinds = new HashSet<>();

    private Meeting(List<Integer> devices) {
      this.devices = devices;
    }

    /** Whether all have come, and for the same. */
    boolean isSound() {
      return parts.size() == devices.size() && kinds.size() == 1;
    }

    Collection<Part> parts() {
      return parts.values();
    }

    /** The operands of the device at a rank. */
    List<Value> operands(int rank) {
      if (!isSound()) {
        throw new Later.NotYet();
      }
      return Later.all(parts.get(devices.get(rank)).operands);
    }

    boolean sharesTwoDevices(Meeting other) {
      return devices.stream().filter(other.devices::contains).count() >= 2;
    }
  }

  private final Map<Seat, Integer> counts = new HashMap<>();
  private final Map<Slot, Meeting> meetings = new HashMap<>();

  Meeting join(boolean isPair, List<Integer> devices, Part part) {
    var channel = new Channel(isPair, devices);
    int position = counts.merge(new Seat(channel, part.entry.device), 1, Integer::sum);
    Meeting meeting =
        meetings.computeIfAbsent(new Slot(channel, position), _ -> new Meeting(devices));
    meeting.parts.put(part.entry.device, part);
    meeting.kinds.add(part.kind);
    part.entry.meetings.add(meeting);
    return meeting;
  }
}
