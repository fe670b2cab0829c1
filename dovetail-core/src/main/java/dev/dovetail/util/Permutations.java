package dev.dovetail.util;

import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;

/** Orders of the ids 0 to n-1. */
public final class Permutations {
  private Permutations() {}

  public static int[] identity(int size) {
    int[] order = new int[size];
    Arrays.setAll(order, id -> id);
    return order;
  }

  /** Each id's place in an order. */
  public static int[] inverse(int[] order) {
    int[] place = new int[order.length];
    for (int i = 0; i < order.length; i++) {
      place[order[i]] = i;
    }
    return place;
  }

  /** Every id after its predecessors, otherwise by ascending key. Short if there is a cycle. */
  public static int[] topological(
      Adjacency predecessors, Adjacency successors, IntToLongFunction key) {
    int[] waiting = new int[predecessors.keyCount()];
    var ready = new IntHeap();
    for (int id = 0; id < waiting.length; id++) {
      waiting[id] = predecessors.count(id);
      if (waiting[id] == 0) {
        ready.add(key.applyAsLong(id), id);
      }
    }
    var order = new IntList();
    while (!ready.isEmpty()) {
      int id = ready.removeFirst();
      order.add(id);
      for (int i = successors.begin(id); i < successors.end(id); i++) {
        int next = successors.item(i);
        if (--waiting[next] == 0) {
          ready.add(key.applyAsLong(next), next);
        }
      }
    }
    return order.toArray();
  }

  /** The ids by ascending key, and equal ones by id. A key times the size must fit a long. */
  public static int[] byKey(int size, IntToLongFunction key) {
    long[] packed = new long[size];
    Arrays.setAll(packed, id -> key.applyAsLong(id) * size + id);
    Arrays.sort(packed);
    int[] order = new int[size];
    Arrays.setAll(order, place -> Math.floorMod(packed[place], size));
    return order;
  }

  public static int[] reversed(int[] order) {
    int[] reversed = new int[order.length];
    Arrays.setAll(reversed, i -> order[order.length - 1 - i]);
    return reversed;
  }

  /** The nodes that these lead to, each after its predecessors, which are visited as listed. */
  public static int[] postOrder(int size, IntFunction<int[]> predecessors, int[] from) {
    int[][] needs = new int[size][];
    int[] visited = new int[size];
    var stack = new IntList();
    var order = new IntList();
    IntConsumer enter =
        node -> {
          if (needs[node] == null) {
            needs[node] = predecessors.apply(node);
            stack.add(node);
          }
        };
    for (int end : from) {
      enter.accept(end);
      while (!stack.isEmpty()) {
        int node = stack.last();
        if (visited[node] == needs[node].length) {
          order.add(stack.removeLast());
        } else {
          enter.accept(needs[node][visited[node]++]);
        }
      }
    }
    return order.toArray();
  }
}
