package dev.dovetail.rewrite;

import dev.dovetail.analysis.DeepEffects;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Hazards;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Conflicts;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.GrowingDag;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Orders new sends and receives among themselves and against the collectives that they conflict
 * with.
 */
final class TransferOrdering {
  private final Plan plan;
  private final Map<String, List<TransferChain>> chainsByBody;
  private final boolean pipelineParallel;
  private final Map<Computation, IntList> hazardsByBody = new HashMap<>();

  TransferOrdering(
      Plan plan, Map<String, List<TransferChain>> chainsByBody, boolean pipelineParallel) {
    this.plan = plan;
    this.chainsByBody = chainsByBody;
    this.pipelineParallel = pipelineParallel;
    Hazards.find(
        new Dataflow(plan.module()),
        (computation, earlier, later) -> {
          IntList pairs = hazardsByBody.computeIfAbsent(computation, _ -> new IntList());
          pairs.add(later);
          pairs.add(earlier);
        });
  }

  /**
   * The module with those control edges, in an order that keeps what is updated in place.
   *
   * @param mayMove whether a collective goes behind every chain that it does not feed, or only
   *     behind those that it follows already
   */
  HloModule apply(boolean mayMove) {
    var ordered = new HashMap<Computation, Computation>();
    for (Block block : plan.blocks()) {
      List<TransferChain> chains = chainsByBody.getOrDefault(block.computation().name(), List.of());
      if (!chains.isEmpty()) {
        ordered.put(block.computation(), order(block, chains, mayMove));
      }
    }
    return plan.module()
        .withComputations(
            plan.module().computations().stream()
                .map(each -> ordered.getOrDefault(each, each))
                .toList());
  }

  private Computation order(Block block, List<TransferChain> chains, boolean mayMove) {
    Computation body = block.computation();
    Adjacency fixed = fixedEdges(body, chains);
    var graph = new GrowingDag(fixed);
    for (int i = 1; i < chains.size(); i++) {
      graph.addUnlessCyclic(body.idOf(chains.get(i - 1).send()), body.idOf(chains.get(i).recv()));
      graph.addUnlessCyclic(
          body.idOf(chains.get(i - 1).sendDone()), body.idOf(chains.get(i).recvDone()));
    }
    Set<Peers> conflicting =
        Conflicts.among(
            chains.stream()
                .map(chain ->
                    block.thunk(body.idOf(chain.send())).communications().getFirst().peers())
                .toList(),
            block.thunks().stream()
                .flatMap(thunk -> Block.reach(thunk).stream())
                .map(Communication::peers)
                .toList());
    int[] firstFed = firstChains(body, chains, fixed, graph, mayMove);
    var instructions = new ArrayList<>(body.instructions());
    for (int id = 0; id < body.size(); id++) {
      Thunk thunk = block.thunk(id);
      // Sends and receives that were already there have partners elsewhere, and stay in place.
      if (Block.reach(thunk).stream().anyMatch(one -> conflicting.contains(one.peers()))
          && Block.reach(thunk).stream().noneMatch(Communication::isSendOrReceive)) {
        place(
            firstFed[id],
            id,
            thunk instanceof Thunk.Start start ? start.doneId() : id,
            chains,
            body,
            graph);
        instructions.set(
            id,
            pipelineParallel && thunk.blocks().isEmpty()
                ? TransferChain.onPointToPointStream(thunk.instruction())
                : thunk.instruction());
      }
    }
    return body.withInstructions(
        Arrays.stream(graph.order())
            .mapToObj(id ->
                graph.addedBefore(id).isEmpty()
                    ? instructions.get(id)
                    : instructions
                        .get(id)
                        .withControlPredecessors(
                            Stream.concat(
                                    instructions.get(id).controlPredecessors().stream(),
                                    graph.addedBefore(id).stream()
                                        .map(before -> body.instruction(before).name()))
                                .toList()))
            .toList());
  }

  /** Operands, control edges, updates in place, and the side effects that were there before. */
  private Adjacency fixedEdges(Computation body, List<TransferChain> chains) {
    Set<String> fresh =
        chains.stream()
            .flatMap(
                chain -> Stream.of(chain.recv(), chain.send(), chain.recvDone(), chain.sendDone()))
            .collect(Collectors.toSet());
    var edges = new Adjacency.Builder();
    IntList hazards = hazardsByBody.getOrDefault(body, new IntList());
    for (int i = 0; i < hazards.size(); i += 2) {
      edges.add(hazards.get(i), hazards.get(i + 1));
    }
    var effects = new DeepEffects(plan.module());
    int lastEffect = -1;
    for (int id = 0; id < body.size(); id++) {
      for (int predecessor : body.predecessorIds(id)) {
        edges.add(id, predecessor);
      }
      if (effects.of(body.instruction(id)) != DeepEffects.Kind.NONE
          && !fresh.contains(body.instruction(id).name())) {
        if (lastEffect >= 0) {
          edges.add(id, lastEffect);
        }
        lastEffect = id;
      }
    }
    return edges.build(body.size());
  }

  /** For each instruction, the first chain that has to come after it. */
  private static int[] firstChains(
      Computation body,
      List<TransferChain> chains,
      Adjacency fixed,
      GrowingDag graph,
      boolean mayMove) {
    int[] first = new int[body.size()];
    Arrays.fill(first, chains.size());
    for (int i = chains.size() - 1; i >= 0; i--) {
      first[body.idOf(chains.get(i).sendDone())] = i;
    }
    for (int id :
        Permutations.reversed(mayMove ? graph.order() : Permutations.identity(body.size()))) {
      IntStream earlier =
          mayMove
              ? IntStream.concat(
                  IntStream.of(fixed.of(id)),
                  graph.addedBefore(id).stream().mapToInt(Integer::intValue))
              : IntStream.range(Math.max(0, id - 1), id);
      earlier.forEach(before -> first[before] = Math.min(first[before], first[id]));
    }
    return first;
  }

  /** A collective follows the last chain that it can, and ends before the next begins. */
  private static void place(
      int firstFed,
      int start,
      int done,
      List<TransferChain> chains,
      Computation body,
      GrowingDag graph) {
    int after = firstFed - 1;
    while (after >= 0 && !graph.addUnlessCyclic(body.idOf(chains.get(after).sendDone()), start)) {
      after--;
    }
    if (after + 1 < chains.size()) {
      graph.addUnlessCyclic(done, body.idOf(chains.get(after + 1).recv()));
    }
  }
}
