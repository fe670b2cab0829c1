package dev.dovetail.plan.follow;

import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Numbers operations by their order on each set of devices, never by name or channel id. */
public final class Seating {
  private final Map<List<Integer>, Channel> groups = new HashMap<>();
  private final Map<SourceTargetPair, Channel> pairs = new HashMap<>();
  private final Map<Peers, Seat[][]> seats = new HashMap<>();

  /** One group, or one source with its target. Equal channels are the same object. */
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
  }

  /**
   * A task's part in one meeting.
   *
   * @param rank its rank in the group; in a pair, 0 sends and 1 receives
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

  /** The places of a device's next task: none if it moves nothing, and for a permute up to two. */
  public List<Place> take(Task task) {
    Operation operation = task.issue.operation();
    if (operation.communication().isEmpty()) {
      return List.of();
    }
    Communication communication = operation.communication().get();
    var places = new ArrayList<Place>(2);
    for (Seat seat :
        seats
            .computeIfAbsent(
                communication.peers(), peers -> seat(peers, communication.isPairwise()))[
            task.device]) {
      if (!communication.isSendOrReceive()
          || (seat.rank == (communication.opcode() == Opcode.SEND ? 0 : 1)
              && operation.transfers(seat.index, task.issue.execution()))) {
        places.add(
            new Place(seat.channel, seat.rank, seat.index, seat.channel.posted[seat.rank]++));
      }
    }
    return places;
  }

  private Seat[][] seat(Peers peers, boolean pairwise) {
    List<List<Seat>> byDevice =
        Stream.<List<Seat>>generate(() -> new ArrayList<>(2)).limit(peers.deviceCount()).toList();
    for (int index = 0;
        index < (pairwise ? peers.pairs().size() : peers.groups().count());
        index++) {
      int[] members =
          pairwise
              ? new int[] {peers.pairs().get(index).source(), peers.pairs().get(index).target()}
              : peers.groups().group(index);
      Channel channel =
          pairwise
              ? pairs.computeIfAbsent(peers.pairs().get(index), _ -> new Channel(members))
              : groups.computeIfAbsent(
                  Arrays.stream(members).boxed().toList(), _ -> new Channel(members));
      for (int rank = 0; rank < members.length; rank++) {
        byDevice.get(members[rank]).add(new Seat(channel, rank, index));
      }
    }
    return byDevice.stream().map(list -> list.toArray(Seat[]::new)).toArray(Seat[][]::new);
  }
}
