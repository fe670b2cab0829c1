package dev.dovetail.runtime.mpi;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.runtime.transport.Fabric;
import dev.dovetail.runtime.transport.Liveness;
import dev.dovetail.runtime.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** One device for each rank of the job that the user's {@code mpirun} started. */
public final class MpiTransport implements Transport {
  /** {@code MPI_THREAD_MULTIPLE}: a device's streams call MPI at the same time. */
  private static final int ALL_THREADS = 3;

  /**
   * Time for the other ranks, whose limit comes at about the same moment, to say where they wait.
   */
  private static final Duration LAST_WORDS = Duration.ofSeconds(1);

  private static final String PEER_FAILED = "another rank has failed, and says why";

  private final MpiLibrary mpi;
  private final MpiGroup world;
  private final Map<List<Integer>, MpiGroup> groups = new HashMap<>();
  private final Set<List<Object>> split = new HashSet<>();

  /** The exit status of a job that has a stopped run; 0 while it has none. */
  private volatile int abortStatus;

  private MpiTransport(MpiLibrary mpi) {
    this.mpi = mpi;
    Object all = mpi.constant(Abi.Constant.WORLD);
    mpi.call("MPI_Comm_set_errhandler", all, Abi.Constant.ERRORS_RETURN);
    world =
        new MpiGroup(mpi, all, mpi.query("MPI_Comm_size", all), mpi.query("MPI_Comm_rank", all));
  }

  /** Joins the job. A process can do so only once. */
  public static MpiTransport join(Map<String, String> environment) {
    MpiLibrary mpi = MpiLibrary.load(environment);
    if (mpi.query("MPI_Initialized") != 0) {
      throw new IllegalStateException("MPI has already been initialized in this process");
    }
    if (mpi.query("MPI_Init_thread", MemorySegment.NULL, MemorySegment.NULL, ALL_THREADS)
        < ALL_THREADS) {
      throw new InvalidInputException(
          Position.NONE, "this MPI library lacks MPI_THREAD_MULTIPLE; use a build that has it");
    }
    var transport = new MpiTransport(mpi);
    for (Abi abi : Abi.values()) {
      String launched = environment.getOrDefault(abi.sizeVariable, "1");
      if (transport.world.size() == 1 && !launched.equals("1")) {
        transport.close();
        throw new InvalidInputException(
            Position.NONE,
            "the launcher started "
                + launched
                + " ranks, but the MPI library sees only one: they come from different"
                + " installations. Set "
                + MpiLibrary.PATH_VARIABLE
                + " to the launcher's libmpi.so");
      }
    }
    return transport;
  }

  @Override
  public OptionalInt deviceCount() {
    return OptionalInt.of(world.size());
  }

  @Override
  public boolean isFirst() {
    return world.rank() == 0;
  }

  @Override
  public List<Integer> localDevices(DeviceAssignment assignment) {
    return List.of(assignment.flattenedIdOf(world.rank()));
  }

  /** A call into MPI would hold up a virtual thread's carrier, and every other stream with it. */
  @Override
  public ExecutorService newThreads() {
    return Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());
  }

  /** Splitting needs every rank, so all communicators are made here, in the plan's order. */
  @Override
  public Fabric open(
      Plan plan, DeviceAssignment assignment, Liveness liveness, BooleanSupplier provedSafe) {
    int device = assignment.flattenedIdOf(world.rank());
    var byPeers = new HashMap<Peers, MpiGroup>();
    plan.allBlocks().stream()
        .flatMap(block -> block.thunks().stream())
        .flatMap(thunk -> thunk.communications().stream())
        .filter(one -> !one.isPairwise())
        .map(Communication::peers)
        .distinct()
        .forEach(peers -> {
          int index = peers.groupOf(device);
          List<Integer> ranks =
              index < 0
                  ? List.of(world.rank())
                  : Arrays.stream(peers.groups().group(index))
                      .mapToObj(assignment.devices()::get)
                      .toList();
          if (split.add(List.of(peers.groups(), assignment))) {
            int rank = ranks.indexOf(world.rank());
            Object made =
                mpi.create("MPI_Comm_split", world.communicator(), ranks.getFirst(), rank);
            groups.putIfAbsent(ranks, new MpiGroup(mpi, made, ranks.size(), rank));
          }
          byPeers.put(peers, requireNonNull(groups.get(ranks)));
        });
    return new MpiFabric(
        world,
        byPeers,
        assignment,
        liveness,
        provedSafe.getAsBoolean(),
        status -> abortStatus = status);
  }

  /** Of the ranks that fail, only the first says why. */
  @Override
  public <T> T together(Supplier<T> step) {
    T result;
    try {
      result = step.get();
    } catch (RuntimeException | Error failure) {
      if (firstToFail(true) == world.rank()) {
        throw failure;
      }
      throw new CancellationException(PEER_FAILED);
    }
    if (firstToFail(false) >= 0) {
      throw new CancellationException(PEER_FAILED);
    }
    return result;
  }

  /**
   * Leaves the job. With threads still inside MPI it cannot be finalized, so then the whole job is
   * ended.
   */
  @Override
  public void close() {
    if (abortStatus == 0) {
      mpi.call("MPI_Finalize");
      return;
    }
    LockSupport.parkNanos(LAST_WORDS.toNanos());
    mpi.call("MPI_Abort", world.communicator(), abortStatus);
  }

  private int firstToFail(boolean failed) {
    long[] all = world.allGather(failed ? 1 : 0);
    return IntStream.range(0, all.length).filter(rank -> all[rank] != 0).findFirst().orElse(-1);
  }
}
