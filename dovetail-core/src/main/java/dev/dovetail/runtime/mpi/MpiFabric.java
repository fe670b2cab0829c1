package dev.dovetail.runtime.mpi;

import static dev.dovetail.runtime.mpi.Abi.Constant.BYTE;
import static java.util.Objects.requireNonNull;

import dev.dovetail.check.Stories;
import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.follow.Seating;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.runtime.transport.Appointment;
import dev.dovetail.runtime.transport.Fabric;
import dev.dovetail.runtime.transport.Group;
import dev.dovetail.runtime.transport.HangException;
import dev.dovetail.runtime.transport.Liveness;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** One rank's operations during one run. */
final class MpiFabric implements Fabric {
  /** Every MPI has at least this many tags. */
  private static final int TAGS = 32_768;

  private final MpiGroup world;
  private final MpiLibrary mpi;
  private final Map<Peers, MpiGroup> groups;
  private final DeviceAssignment assignment;
  private final Liveness liveness;
  private final boolean provedSafe;
  private final IntConsumer onAbandon;
  private final Seating seating = new Seating();

  /** The end of each group's latest collective. MPI matches them by the order of the calls. */
  private final Map<Seating.Channel, Liveness.Latch> latest = new HashMap<>();

  MpiFabric(
      MpiGroup world,
      Map<Peers, MpiGroup> groups,
      DeviceAssignment assignment,
      Liveness liveness,
      boolean provedSafe,
      IntConsumer onAbandon) {
    this.world = world;
    this.mpi = world.mpi();
    this.groups = groups;
    this.assignment = assignment;
    this.liveness = liveness;
    this.provedSafe = provedSafe;
    this.onAbandon = onAbandon;
  }

  @Override
  public Appointment post(Task task) {
    List<Seating.Place> places = seating.take(task);
    Communication communication = task.issue.operation().communication().orElseThrow();
    Liveness.Latch ended = liveness.newGate();
    Optional<Liveness.Latch> previous =
        places.isEmpty() || communication.isPairwise()
            ? Optional.empty()
            : Optional.ofNullable(latest.put(places.getFirst().channel(), ended));
    return new Appointment() {
      @Override
      public boolean inGroup(Consumer<Group> work) {
        if (places.isEmpty()) {
          return false;
        }
        previous.ifPresent(Liveness.Latch::await);
        MpiGroup group = requireNonNull(groups.get(communication.peers()));
        // Unlike collectives that meet in MPI corrupt data silently.
        if (!provedSafe && Arrays.stream(group.allGather(signature(task))).distinct().count() > 1) {
          throw new HangException(new Stories().mismatch(task));
        }
        work.accept(group);
        ended.open();
        return true;
      }

      @Override
      public boolean transfer(List<MemorySegment> outgoing, List<MemorySegment> incoming) {
        exchange(task, places, outgoing, incoming);
        return places.stream().anyMatch(place -> !place.sends());
      }
    };
  }

  @Override
  public long begin(long spawnedNanos) {
    mpi.call("MPI_Barrier", world.communicator());
    return System.nanoTime();
  }

  /** No rank has results before all have finished, so a job that dies leaves none. */
  @Override
  public Map<Integer, List<ArrayValue>> finish(int device, List<ArrayValue> results) {
    mpi.call("MPI_Barrier", world.communicator());
    int kept = world.rank() == 0 ? world.size() : 0;
    var byDevice = new HashMap<Integer, List<ArrayValue>>();
    for (ArrayValue array : results) {
      long bytes = array.data().byteSize();
      MemorySegment all = Arena.ofAuto().allocate(bytes * kept, Long.BYTES);
      world.gather(array.data(), all);
      for (int rank = 0; rank < kept; rank++) {
        byDevice
            .computeIfAbsent(assignment.flattenedIdOf(rank), _ -> new ArrayList<>())
            .add(ArrayValue.of(array.shape(), all.asSlice(rank * bytes, bytes)));
      }
    }
    return byDevice;
  }

  @Override
  public void abandon(boolean failed) {
    onAbandon.accept(failed ? 2 : 1);
  }

  /**
   * The tag holds the position and the signature, so only like transfers meet, whatever their
   * streams.
   */
  private void exchange(
      Task task,
      List<Seating.Place> places,
      List<MemorySegment> outgoing,
      List<MemorySegment> incoming) {
    try (var buffers = new NativeBuffers()) {
      long handleBytes = mpi.abi().handle().byteSize();
      MemorySegment requests = buffers.scratch(handleBytes * (outgoing.size() + incoming.size()));
      int posted = 0;
      for (Seating.Place place : places) {
        int peer = assignment.devices().get(place.channel().member(1 - place.rank()));
        int tag = Math.floorMod(place.position() + signature(task), TAGS);
        for (MemorySegment data : place.sends() ? outgoing : incoming) {
          mpi.call(
              place.sends() ? "MPI_Issend" : "MPI_Irecv",
              place.sends() ? buffers.read(data) : buffers.written(data),
              NativeBuffers.count(data.byteSize()),
              BYTE,
              peer,
              tag,
              world.communicator(),
              requests.asSlice(handleBytes * posted++));
        }
      }
      mpi.call("MPI_Waitall", posted, requests, mpi.abi().ignoredStatuses);
    } finally {
      // MPI holds only the addresses, which would not keep the arrays from being freed.
      Reference.reachabilityFence(List.of(outgoing, incoming));
    }
  }

  private static long signature(Task task) {
    return task.issue.operation().signature().hashCode();
  }
}
