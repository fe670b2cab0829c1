package dev.dovetail.explain;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.GroupSpelling;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.Mesh;
import dev.dovetail.io.TextCursor;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The axes of a job's mesh. XLA keeps few of their names, but the groups of its collectives and the
 * shardings of its arguments show where one axis ends and the next begins. A set of axes is a mask,
 * with the lowest bit for the axis along which neighbouring devices lie.
 */
public final class MeshAxes {
  private static final Pattern XLAS_OWN_NAME = Pattern.compile("axis_\\d+");

  private final int deviceCount;

  /** The distance between neighbours along each axis, and then the number of devices. */
  private final int[] strides;

  private final @Nullable String[] names;
  private final List<Mesh.Axis> noted;
  private final List<Long> notedArguments;
  private final Map<String, Optional<Long>> bySharding = new HashMap<>();
  private final IdentityHashMap<Peers, Long> byPeers = new IdentityHashMap<>();

  MeshAxes(Plan plan, List<Mesh.Axis> given) {
    deviceCount = plan.grid().deviceCount();
    var cuts = new TreeSet<>(List.of(1, deviceCount));
    var distinct = new LinkedHashMap<Peers, Communication>();
    ThunkRef.all(plan)
        .flatMap(site -> site.thunk().communications().stream())
        .forEach(one -> distinct.putIfAbsent(one.peers(), one));
    noted = fitting(MeshNotes.axes(plan.module()));
    notedArguments = noted.isEmpty() ? List.of() : MeshNotes.argumentAxes(plan.module());
    List<Mesh.Axis> mesh =
        Stream.of(given, noted)
            .filter(axes -> !axes.isEmpty())
            .findFirst()
            .orElseGet(() -> namedMesh(distinct.values()));
    for (List<Mesh.Axis> axes : List.of(noted, mesh)) {
      IntStream.range(0, axes.size()).forEach(index -> cut(cuts, stride(axes, index)));
    }
    distinct.keySet().stream()
        .filter(peers -> peers.groupOf(0) >= 0)
        .forEach(peers -> cutAround(cuts, peers.groups().group(peers.groupOf(0))));
    plan.entry().computation().instructions().stream()
        .filter(one -> one.opcode() == Opcode.PARAMETER)
        .flatMap(parameter -> Keys.SHARDING.find(parameter).stream())
        .distinct()
        .flatMap(sharding -> Replicas.ofFirstDevice(sharding, deviceCount).stream())
        .forEach(group -> cutAround(cuts, group));
    strides = cuts.stream().mapToInt(Integer::intValue).toArray();
    names = new String[strides.length - 1];
    for (int index = 0; index < mesh.size(); index++) {
      String name = mesh.get(index).name();
      indices(within(mesh, index)).forEach(axis -> names[axis] = name);
    }
  }

  private List<Mesh.Axis> fitting(List<Mesh.Axis> mesh) {
    return Mesh.size(mesh) == deviceCount ? mesh : List.of();
  }

  private static long stride(List<Mesh.Axis> mesh, int index) {
    return (long) Mesh.size(mesh.subList(index + 1, mesh.size()));
  }

  /** The axes that make up one of a mesh's own. */
  private long within(List<Mesh.Axis> mesh, int index) {
    long stride = stride(mesh, index);
    return indices(all())
        .filter(axis -> strides[axis] >= stride && strides[axis] < stride * mesh.get(index).size())
        .mapToLong(axis -> 1L << axis)
        .sum();
  }

  /** A collective may spell its groups with the user's own mesh. */
  private List<Mesh.Axis> namedMesh(Collection<Communication> communications) {
    return communications.stream()
        .flatMap(one -> Keys.REPLICA_GROUPS.written(one.operation()).stream())
        .map(groups ->
            GroupSpelling.parse(new TextCursor(groups.value(), groups.position(), groups.name())))
        .flatMap(spelling ->
            spelling instanceof GroupSpelling.AlongAxes along
                ? Stream.of(along.mesh())
                : Stream.empty())
        .filter(mesh -> mesh.iota().isEmpty() && mesh.devices().isEmpty())
        .map(mesh -> fitting(mesh.axes()))
        .filter(axes ->
            !axes.isEmpty()
                && axes.stream().noneMatch(axis -> XLAS_OWN_NAME.matcher(axis.name()).matches()))
        .findFirst()
        .orElse(List.of());
  }

  /** The group of device 0 is a product of runs, each of which begins and ends at a cut. */
  private static void cutAround(NavigableSet<Integer> cuts, int[] group) {
    int[] members = Arrays.stream(group).sorted().toArray();
    for (int covered = 1; covered < members.length; ) {
      long stride = members[covered];
      int length = 2;
      while (covered * length < members.length && members[covered * length] == stride * length) {
        length++;
      }
      cut(cuts, stride);
      cut(cuts, stride * length);
      covered *= length;
    }
  }

  /** Groups that follow no mesh suggest cuts that do not nest, and those are left out. */
  private static void cut(NavigableSet<Integer> cuts, long at) {
    if (at < cuts.last()
        && at % requireNonNull(cuts.floor((int) at)) == 0
        && requireNonNull(cuts.ceiling((int) at)) % at == 0) {
      cuts.add((int) at);
    }
  }

  public long all() {
    return (1L << names.length) - 1;
  }

  /** The slowest axis, the two slowest, and so on. */
  public LongStream slowest() {
    return indices(all()).mapToLong(axis -> all() >> axis << axis);
  }

  /** The axes along which devices meet. */
  public long of(Peers peers) {
    return byPeers.computeIfAbsent(
        peers, _ -> peers.groups().isEmpty() ? 0 : along(peers.groups().group(0)));
  }

  /** The axes along which an argument's shards differ; empty if the module does not say. */
  public Optional<Long> splitting(Instruction parameter) {
    if (!notedArguments.isEmpty()) {
      long mask = notedArguments.get(parameter.parameterNumber());
      return Optional.of(
          IntStream.range(0, noted.size())
              .filter(index -> (mask >> index & 1) != 0)
              .mapToLong(index -> within(noted, index))
              .sum());
    }
    return Keys.SHARDING
        .find(parameter)
        .flatMap(sharding ->
            bySharding.computeIfAbsent(
                sharding,
                _ ->
                    Replicas.ofFirstDevice(sharding, deviceCount)
                        .map(group -> all() & ~along(group))));
  }

  /** The devices that device 0 meets along some axes. */
  public List<Integer> group(long axes) {
    return IntStream.range(0, deviceCount)
        .filter(device -> indices(all() & ~axes).allMatch(axis -> place(device, axis) == 0))
        .boxed()
        .toList();
  }

  private long along(int[] group) {
    long axes = 0;
    for (int axis = 0; axis < names.length; axis++) {
      for (int device : group) {
        axes |= place(device, axis) == place(group[0], axis) ? 0 : 1L << axis;
      }
    }
    return axes;
  }

  /** A device's place along an axis. */
  private int place(int device, int axis) {
    return device % strides[axis + 1] / strides[axis];
  }

  /** The devices that some axes span. */
  public int size(long axes) {
    return IntStream.range(0, names.length)
        .map(axis -> (axes >> axis & 1) == 0 ? 1 : strides[axis + 1] / strides[axis])
        .reduce(1, (a, b) -> a * b);
  }

  /** The names of some axes, slowest first; empty unless all are known. */
  public List<String> names(long axes) {
    List<@Nullable String> known =
        indices(axes).<@Nullable String>mapToObj(axis -> names[axis]).distinct().toList();
    return known.stream().anyMatch(Objects::isNull)
        ? List.of()
        : known.stream().map(String::valueOf).toList();
  }

  /** Such as {@code fsdp+tp}; without names, {@code [32]x4} is the first axis of 32 by 4. */
  public String describe(long axes) {
    if (axes == 0) {
      return "none";
    }
    if (!names(axes).isEmpty()) {
      return String.join("+", names(axes));
    }
    return axes == all()
        ? "all " + deviceCount
        : indices(all())
            .mapToObj(axis ->
                (axes >> axis & 1) == 0 ? "" + size(1L << axis) : "[" + size(1L << axis) + "]")
            .collect(Collectors.joining("x"));
  }

  private IntStream indices(long axes) {
    return IntStream.iterate(names.length - 1, axis -> axis >= 0, axis -> axis - 1)
        .filter(axis -> (axes >> axis & 1) != 0);
  }
}
