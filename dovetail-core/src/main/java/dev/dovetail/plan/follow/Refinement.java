package dev.dovetail.plan.follow;

import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Colour refinement: splits the colours of a graph's nodes until nodes of one colour have equally
 * many neighbours of each colour, by each of two kinds of edge.
 *
 * <p>A colour that has split others need do so again only by its smaller parts (Hopcroft's rule),
 * so a chain of n nodes costs n log n and not n squared.
 */
final class Refinement {
  private static final long MARKED_EDGE = 1L << Integer.SIZE;

  /** For each node, twice each neighbour's number, plus 1 if the edge is marked. */
  private final IntList[] edges;

  /** The nodes, sorted by colour: colour c fills first[c] up to limit[c]. */
  private final int[] nodes;

  private final int[] places;
  private final int[] colours;
  private final int[] first;
  private final int[] limit;
  private final long[] weights;
  private final BitSet unused = new BitSet();
  private int colourCount;

  Refinement(int size) {
    edges = Stream.generate(IntList::new).limit(size).toArray(IntList[]::new);
    nodes = Permutations.identity(size);
    places = Permutations.identity(size);
    colours = new int[size];
    first = new int[size];
    limit = new int[size];
    weights = new long[size];
  }

  void join(int one, int other, boolean isMarked) {
    edges[one].add(2 * other + (isMarked ? 1 : 0));
    edges[other].add(2 * one + (isMarked ? 1 : 0));
  }

  /** The fewest colours that keep apart all that the initial ones do. */
  int[] refine(int[] initial) {
    limit[colourCount++] = nodes.length;
    Arrays.setAll(weights, node -> initial[node] + 1);
    unused.set(0);
    splitByWeight(Permutations.identity(nodes.length));
    while (!unused.isEmpty()) {
      int colour = unused.length() - 1;
      unused.clear(colour);
      var touched = new IntList();
      for (int place = first[colour]; place < limit[colour]; place++) {
        IntList around = edges[nodes[place]];
        for (int i = 0; i < around.size(); i++) {
          int neighbour = around.get(i) / 2;
          if (weights[neighbour] == 0) {
            touched.add(neighbour);
          }
          weights[neighbour] += around.get(i) % 2 == 0 ? 1 : MARKED_EDGE;
        }
      }
      splitByWeight(touched.toArray());
    }
    return colours;
  }

  private void splitByWeight(int[] touched) {
    var parts = new HashMap<Integer, Map<Long, IntList>>();
    for (int node : touched) {
      parts
          .computeIfAbsent(colours[node], _ -> new HashMap<>())
          .computeIfAbsent(weights[node], _ -> new IntList())
          .add(node);
      weights[node] = 0;
    }
    parts.forEach((colour, byWeight) -> split(colour, byWeight.values()));
  }

  private void split(int colour, Collection<IntList> parts) {
    int firstNew = colourCount;
    for (IntList part : parts) {
      if (part.size() < size(colour)) {
        moveOut(colour, part);
      }
    }
    int largest = colour;
    for (int part = firstNew; part < colourCount; part++) {
      largest = size(part) > size(largest) ? part : largest;
    }
    unused.set(firstNew, colourCount);
    if (!unused.get(colour)) {
      unused.set(colour);
      unused.clear(largest);
    }
  }

  /** Gives some nodes a new colour, at the end of their old one's stretch. */
  private void moveOut(int colour, IntList part) {
    int fresh = colourCount++;
    limit[fresh] = limit[colour];
    for (int i = 0; i < part.size(); i++) {
      int node = part.get(i);
      int last = --limit[colour];
      nodes[places[node]] = nodes[last];
      places[nodes[last]] = places[node];
      nodes[last] = node;
      places[node] = last;
      colours[node] = fresh;
    }
    first[fresh] = limit[colour];
  }

  private int size(int colour) {
    return limit[colour] - first[colour];
  }
}
