package dev.dovetail.plan.follow;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Numbers operations by their order on each set of devices, never by name or channel id. One
 * seating serves one run.
 */
public final class Seating {
  private final IntUnaryOperator followedFor;
  private final UnaryOperator<Link> representative;
  private final Map<Link, Channel> channels = new HashMap<>();
  private final Map<Peers, Map<Integer, List<Seat>>> seats = new HashMap<>();

  /** One group, or one source with its target, or all that are alike. Equal ones are one object. */
  public static final class Channel {
    final int[] members;
    private final long[] posted;

    private Channel(int[] members) {
      this.members = members;
      posted = new long[members.length];
    }

    public int member(int rank) {
      return members[rank];
    }

    /** How many places a meeting on it has. A device may hold both places of a pair. */
    public int size() {
      return members.length;
    }
  }

  /**
   * A device's part in one meeting.
   *
   * @param rank its place among the channel's members; in a pair, 0 sends and 1 receives
   * @param index the number of the group or pair among the operation's
   * @param position how many operations the device has put on the channel before
   */
  public record Place(Channel channel, int rank, int index, long position) {
    /** Of a pair, whether this is the source. */
    public boolean sends() {
      return rank == 0;
    }
  }

  private record Seat(Channel channel, int rank, int index) {}

  /** A seating for every device. */
  public Seating() {
    followedFor = device -> device;
    representative = link -> link;
  }

  /** A seating for the followed devices alone, each of which meets for its whole class. */
  public Seating(Symmetry symmetry) {
    followedFor = symmetry::followedFor;
    representative = symmetry::representative;
  }

  public List<Place> take(Task task) {
    return take(task.device, task.issue);
  }

  /** The places of a device's next issue: none if it moves nothing, and for a permute up to two. */
  public List<Place> take(int device, Event.Issue issue) {
    Operation operation = issue.operation();
    if (operation.communication().isEmpty()) {
      return List.of();
    }
    Communication communication = operation.communication().get();
    var places = new ArrayList<Place>(2);
    for (Seat seat :
        seats
            .computeIfAbsent(communication.peers(), _ -> seat(communication))
            .getOrDefault(device, List.of())) {
      if (!communication.isSendOrReceive()
          || (seat.rank == (communication.opcode() == Opcode.SEND ? 0 : 1)
              && operation.transfers(seat.index, issue.execution()))) {
        places.add(
            new Place(seat.channel, seat.rank, seat.index, seat.channel.posted[seat.rank]++));
      }
    }
    return places;
  }

  private Map<Integer, List<Seat>> seat(Communication communication) {
    var byDevice = new HashMap<Integer, List<Seat>>();
    List<Link> links = Link.of(communication);
    for (int index = 0; index < links.size(); index++) {
      Link link = links.get(index);
      Channel channel = channels.computeIfAbsent(representative.apply(link), this::channel);
      for (int rank = 0; rank < channel.size(); rank++) {
        int device = channel.members[rank];
        if (link.isPair()
            ? link.members().get(rank) == device
            : communication.peers().groupOf(device) == index) {
          byDevice
              .computeIfAbsent(device, _ -> new ArrayList<>(2))
              .add(new Seat(channel, rank, index));
        }
      }
    }
    return byDevice;
  }

  private Channel channel(Link link) {
    IntStream members = link.members().stream().mapToInt(followedFor::applyAsInt);
    return new Channel((link.isPair() ? members : members.distinct()).toArray());
  }
}
