package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.attribute.Placement;
import dev.dovetail.model.Load;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Event;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A time that no order can beat where devices send and receive. Every order keeps the sequence of
 * the transfers and their dones. So the devices are run on those alone, with only the work that no
 * order can move out from between two of them.
 */
final class TransferBound {
  private TransferBound() {}

  /** The bound, given the least time of each thunk of each block; 0 without sends and receives. */
  static double micros(Plan plan, Fleet fleet, Map<Block, double[]> thunkMicros) {
    // Scheduling may clear a sync mark, and the programs at hand obey it.
    if (plan.entry().thunks().stream().noneMatch(TransferBound::transfers)
        || ThunkRef.all(plan)
            .anyMatch(site ->
                site.thunk() instanceof Thunk.Start start && start.isSync() && transfers(start))) {
      return 0;
    }
    var pinned = new HashMap<Block, double[]>();
    thunkMicros.forEach((block, micros) -> pinned.put(block, pinnedMicros(block, micros)));
    return Simulator.run(
            plan.streams(), fleet.map(program -> bare(program, pinned)), _ -> Observer.NONE)
        .stream()
        .flatMap(List::stream)
        .mapToDouble(DeviceTime::micros)
        .max()
        .orElse(0);
  }

  /** A program's transfers and pinned work, with no contention. */
  private static List<Command> bare(List<Command> program, Map<Block, double[]> pinned) {
    var kept = new ArrayList<Command>();
    for (Command command : program) {
      switch (command) {
        case Command.Run(ThunkRef site, _, _) -> {
          double micros = requireNonNull(pinned.get(site.block()))[site.id()];
          if (!kept.isEmpty() && kept.getLast() instanceof Command.Run last) {
            micros += last.micros();
            kept.removeLast();
          }
          kept.add(new Command.Run(site, micros, Load.NONE));
        }
        case Command.Issue(ThunkRef site, int stream, double micros, _, Event.Issue meeting)
            when transfers(site.thunk()) ->
            kept.add(new Command.Issue(site, stream, micros, Load.NONE, meeting));
        case Command.Spawn(ThunkRef site, List<Command> called) when transfers(site.thunk()) ->
            kept.add(new Command.Spawn(site, bare(called, pinned)));
        case Command.Await(ThunkRef start) when transfers(start.thunk()) -> kept.add(command);
        case Command.AwaitCarried _, Command.FenceAfter _, Command.FenceFor _ -> kept.add(command);
        case Command.Repeat(ThunkRef loop, long count, List<Command> body) ->
            kept.add(new Command.Repeat(loop, count, bare(body, pinned)));
        default -> {}
      }
    }
    return kept;
  }

  private static boolean transfers(Thunk thunk) {
    return Block.reach(thunk).stream().anyMatch(Communication::isSendOrReceive);
  }

  private static boolean isFixed(Block block, int id) {
    return block.thunk(id) instanceof Thunk.Done(_, int startId)
        ? startId < 0 || transfers(block.thunk(startId))
        : transfers(block.thunk(id));
  }

  /** Each thunk's time if it must stay between the same two fixed thunks, and otherwise 0. */
  private static double[] pinnedMicros(Block block, double[] micros) {
    int size = block.size();
    int[] fixed = IntStream.range(0, size).filter(id -> isFixed(block, id)).toArray();
    // A gap is named by how many fixed thunks precede it.
    int[] earliestGap = new int[size];
    int[] latestGap = new int[size];
    Arrays.fill(latestGap, fixed.length);
    for (int gap = 0; gap < fixed.length; gap++) {
      earliestGap[fixed[gap]] = gap + 1;
      latestGap[fixed[gap]] = gap;
    }
    for (int id = 0; id < size; id++) {
      for (int predecessor : block.computation().predecessorIds(id)) {
        earliestGap[id] = Math.max(earliestGap[id], earliestGap[predecessor]);
      }
    }
    for (int id = size - 1; id >= 0; id--) {
      for (int predecessor : block.computation().predecessorIds(id)) {
        latestGap[predecessor] = Math.min(latestGap[predecessor], latestGap[id]);
      }
    }
    // Carried transfers that already end before all kernels, or start after them, have to stay so.
    int[] kernels =
        IntStream.range(0, size)
            .filter(id -> block.thunk(id) instanceof Thunk.Compute compute && !compute.isFree())
            .toArray();
    int firstGap = 0;
    int lastGap = fixed.length;
    while (kernels.length > 0
        && firstGap < lastGap
        && fixed[firstGap] < kernels[0]
        && Requests.placement(block.thunk(fixed[firstGap])) == Placement.EARLIEST) {
      firstGap++;
    }
    while (kernels.length > 0
        && firstGap < lastGap
        && fixed[lastGap - 1] > kernels[kernels.length - 1]
        && Requests.placement(block.thunk(fixed[lastGap - 1])) == Placement.LATEST) {
      lastGap--;
    }
    for (int id : kernels) {
      if (Requests.placement(block.thunk(id)) == Placement.ANYWHERE) {
        earliestGap[id] = Math.max(earliestGap[id], firstGap);
        latestGap[id] = Math.min(latestGap[id], lastGap);
      }
    }
    return IntStream.range(0, size)
        .mapToDouble(id -> {
          Thunk thunk = block.thunk(id);
          boolean computes = !(thunk instanceof Thunk.Start) && !thunk.bypassesQueue();
          return computes && earliestGap[id] == latestGap[id] ? micros[id] : 0;
        })
        .toArray();
  }
}
