package dev.dovetail.diff;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.simulate.CollectiveTimes;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A collective, with what stays the same from one compile to the next.
 *
 * @param arrays several if XLA has combined collectives
 */
record Counterpart(
    CollectiveTime time,
    Devices devices,
    String opName,
    boolean isSynchronous,
    List<Array> arrays) {
  /** Who meets whom, however and in whatever order the module lists them. */
  record Devices(ReplicaGroups groups, List<SourceTargetPair> pairs) {
    private static Devices of(Peers peers) {
      return new Devices(
          ReplicaGroups.of(
              peers.groups().toLists().stream()
                  .map(group -> group.stream().sorted().toList())
                  .sorted(Comparator.comparing(List::getFirst))
                  .toList()),
          peers.pairs().stream()
              .sorted(Comparator.comparingInt(SourceTargetPair::source))
              .toList());
    }
  }

  /** An array at its largest: after a gather, or before a scatter. */
  record Array(long bytes, long elements) {}

  /** Every collective of a plan that runs. */
  static List<Counterpart> allOf(Plan plan, Analysis analysis) {
    var times = new CollectiveTimes(analysis);
    var devices = new HashMap<Peers, Devices>();
    var all = new ArrayList<Counterpart>();
    for (Block block : plan.blocks()) {
      BitSet synchronous = Synchronization.onComputeStream(plan, block);
      for (int id = 0; id < block.size(); id++) {
        Thunk thunk = block.thunk(id);
        boolean isSynchronous = synchronous.get(id);
        times
            .of(new ThunkRef(block, id))
            .filter(time -> time.executions() > 0)
            .ifPresent(time -> all.add(of(thunk, time, isSynchronous, devices)));
      }
    }
    return all;
  }

  private static Counterpart of(
      Thunk thunk, CollectiveTime time, boolean isSynchronous, Map<Peers, Devices> devices) {
    Communication first = thunk.communications().getFirst();
    return new Counterpart(
        time,
        devices.computeIfAbsent(first.peers(), Devices::of),
        OpNames.of(first.operation()),
        isSynchronous,
        thunk.communications().stream().flatMap(one -> arrays(one).stream()).toList());
  }

  /** The result's arrays, scaled up where the operands are larger. */
  private static List<Array> arrays(Communication communication) {
    List<ArrayShape> leaves = communication.operation().shape().leaves();
    List<ArrayShape> data = leaves.stream().filter(leaf -> leaf.byteSize() > 0).toList();
    if (data.isEmpty()) {
      return List.of(new Array(communication.bytes(), 0));
    }
    // A send or a receive follows its data with a context.
    List<ArrayShape> moved = communication.isSendOrReceive() ? data.subList(0, 1) : data;
    long scale =
        Math.max(1, communication.bytes() / moved.stream().mapToLong(ArrayShape::byteSize).sum());
    return moved.stream()
        .map(leaf -> new Array(scale * leaf.byteSize(), scale * leaf.elementCount()))
        .toList();
  }
}
