package dev.dovetail.plan.follow;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Communication;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Sorts a job's devices into classes that behave alike, so that one of each can be followed for
 * all.
 *
 * <p>Devices and links are the nodes of a graph. Devices start out alike if their itineraries are,
 * and links if the same operations use them with the same windows. Classes are then split until the
 * members of each have like neighbours in like roles. There is then a run in which all devices of a
 * class do the same at the same time, and every run ends as any other does.
 */
public final class Symmetry {
  private final int[] followedFor;
  private final Map<Integer, IntList> classes = new LinkedHashMap<>();
  private final Map<Link, Link> representatives = new HashMap<>();

  private Symmetry(int[] colours, int deviceCount, List<Link> links) {
    followedFor = new int[deviceCount];
    var firstOfColour = new HashMap<Integer, Integer>();
    for (int node = 0; node < colours.length; node++) {
      firstOfColour.putIfAbsent(colours[node], node);
      int first = requireNonNull(firstOfColour.get(colours[node]));
      if (node < deviceCount) {
        followedFor[node] = first;
        classes.computeIfAbsent(first, _ -> new IntList()).add(node);
      } else {
        representatives.put(links.get(node - deviceCount), links.get(first - deviceCount));
      }
    }
  }

  /** The classes of devices whose itineraries have these numbers, and hold these operations. */
  static Symmetry of(int[] itineraries, List<Operation> operations) {
    var uses = new LinkedHashMap<Link, List<Object>>();
    var seen = new HashSet<List<Object>>();
    for (Operation operation : operations) {
      Optional<Communication> communication = operation.communication();
      // Peers are shared only by operations that spell their windows alike, but a permute ignores
      // them.
      if (communication.isPresent()
          && seen.add(List.of(communication.get().peers(), operation.hasWindows()))) {
        List<Link> links = Link.of(communication.get());
        for (int index = 0; index < links.size(); index++) {
          uses.computeIfAbsent(links.get(index), _ -> new ArrayList<>())
              .add(List.of(operation, operation.window(index)));
        }
      }
    }
    int deviceCount = itineraries.length;
    List<Link> links = List.copyOf(uses.keySet());
    int[] colours = Arrays.copyOf(itineraries, deviceCount + links.size());
    var numbers = new HashMap<List<Object>, Integer>();
    var graph = new Refinement(colours.length);
    for (int index = 0; index < links.size(); index++) {
      Link link = links.get(index);
      colours[deviceCount + index] =
          deviceCount
              + numbers.computeIfAbsent(requireNonNull(uses.get(link)), _ -> numbers.size());
      for (int rank = 0; rank < link.members().size(); rank++) {
        graph.join(link.members().get(rank), deviceCount + index, link.isPair() && rank == 1);
      }
    }
    return new Symmetry(graph.refine(colours), deviceCount, links);
  }

  /** The lowest device of each class, in order. */
  public int[] followed() {
    return classes.keySet().stream().mapToInt(Integer::intValue).toArray();
  }

  /** The device that is followed in place of this one. */
  public int followedFor(int device) {
    return followedFor[device];
  }

  /** The devices that a followed one stands for, itself first. */
  public IntStream devices(int followed) {
    return Arrays.stream(requireNonNull(classes.get(followed)).toArray());
  }

  /** One link that stands for all that are like this one. */
  Link representative(Link link) {
    return representatives.getOrDefault(link, link);
  }
}
