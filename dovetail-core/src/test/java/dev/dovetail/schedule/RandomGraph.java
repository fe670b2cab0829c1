package dev.dovetail.schedule;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** A random program of kernels and permutes, with its own simulator and exhaustive search. */
final class RandomGraph {
  private enum Kind {
    KERNEL,
    START,
    DONE
  }

  private record Node(Kind kind, List<Integer> needs, int micros, int elements) {}

  private final List<Node> nodes = new ArrayList<>();

  RandomGraph(Random random, int operations) {
    var values = new ArrayList<Integer>();
    for (int i = 0; i < operations; i++) {
      boolean permute = !values.isEmpty() && random.nextInt(5) < 2;
      List<Integer> needs =
          values.isEmpty()
              ? List.of()
              : random
                  .ints(
                      permute ? 1 : random.nextInt(3),
                      Math.max(0, values.size() - 12),
                      values.size())
                  .mapToObj(values::get)
                  .toList();
      int elements = permute ? nodes.get(needs.getFirst()).elements : 1024 << random.nextInt(6);
      nodes.add(
          new Node(permute ? Kind.START : Kind.KERNEL, needs, 1 + random.nextInt(100), elements));
      if (permute) {
        nodes.add(new Node(Kind.DONE, List.of(nodes.size() - 1), 0, elements));
      }
      values.add(nodes.size() - 1);
    }
  }

  HloModule module() {
    return module(1);
  }

  /** The same program on arrays of 1 to 32 MB, for which the model's contention matters. */
  HloModule moduleOfLargeArrays() {
    return module(256);
  }

  private HloModule module(int scale) {
    var text = new StringBuilder();
    for (int id = 0; id < nodes.size(); id++) {
      Node node = nodes.get(id);
      String form =
          switch (node.kind) {
            case KERNEL -> "f32[%1$d] custom-call(%2$s), custom_call_target=\"k\"";
            case START ->
                "(f32[%1$d], f32[%1$d]) collective-permute-start(%2$s), channel_id=1,"
                    + " source_target_pairs={{0,1}}";
            case DONE -> "f32[%1$d] collective-permute-done(%2$s)";
          };
      text.append("n")
          .append(id)
          .append(" = ")
          .append(
              form.formatted(
                  scale * node.elements,
                  node.needs.stream().map(need -> "n" + need).collect(joining(", "))))
          .append('\n');
    }
    return Fixtures.module(text.toString());
  }

  Options options() {
    return Fixtures.costing(
        IntStream.range(0, nodes.size())
            .mapToObj(id -> "n" + id + "=" + nodes.get(id).micros)
            .collect(joining(" ")));
  }

  /** The time of a computation's order, which must hold each node once, after what it needs. */
  int time(Computation computation) {
    List<Integer> order =
        Fixtures.names(computation).stream()
            .map(name -> Integer.valueOf(name.substring(1)))
            .toList();
    assertThat(order).hasSize(nodes.size()).doesNotHaveDuplicates();
    int[] state = new int[nodes.size() + 2];
    for (int id : order) {
      assertThat(order.subList(0, order.indexOf(id)).containsAll(nodes.get(id).needs)).isTrue();
      state = after(state, id);
    }
    return state[nodes.size()];
  }

  /** The least time of any order. */
  int optimum() {
    return optimum(new int[nodes.size() + 2], 0, Integer.MAX_VALUE, new HashSet<>());
  }

  private int optimum(int[] state, int placed, int best, Set<String> seen) {
    if (state[nodes.size()] >= best || !seen.add(placed + Arrays.toString(state))) {
      return best;
    }
    int least = Integer.bitCount(placed) == nodes.size() ? state[nodes.size()] : best;
    for (int id = 0; id < nodes.size(); id++) {
      if ((placed & 1 << id) == 0
          && nodes.get(id).needs.stream().allMatch(need -> (placed & 1 << need) != 0)) {
        least = optimum(after(state, id), placed | 1 << id, least, seen);
      }
    }
    return least;
  }

  /** A state is the end of each transfer in flight, then the clock, then when the network frees. */
  private int[] after(int[] before, int id) {
    int[] state = before.clone();
    int now = nodes.size();
    Node node = nodes.get(id);
    switch (node.kind) {
      case KERNEL -> state[now] += node.micros;
      case START -> {
        state[id] = Math.max(state[now], state[now + 1]) + node.micros;
        state[now + 1] = state[id];
      }
      case DONE -> {
        state[now] = Math.max(state[now], state[id - 1]);
        state[id - 1] = 0;
      }
    }
    return state;
  }
}
