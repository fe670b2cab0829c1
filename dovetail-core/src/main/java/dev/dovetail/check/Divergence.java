package dev.dovetail.check;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Finding;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The first place at which the modules of a job's processes differ, in their communication if it
 * does.
 */
final class Divergence {
  private Divergence() {}

  private record Place(Block block, int id, List<Object> meaning) {}

  static Optional<Finding> find(List<Plan> plans, Whereabouts whereabouts) {
    return inCommunication(plans, whereabouts)
        .or(() -> inInstructions(plans))
        .or(() -> inFrames(plans));
  }

  private static Optional<Finding> inInstructions(List<Plan> plans) {
    List<Instruction> first = instructions(plans.getFirst());
    Object[] meanings = first.stream().map(Divergence::meaning).toArray();
    for (int process = 1; process < plans.size(); process++) {
      List<Instruction> other = instructions(plans.get(process));
      int at = Arrays.mismatch(meanings, other.stream().map(Divergence::meaning).toArray());
      if (at >= 0) {
        return Optional.of(
            new Finding(
                Finding.Kind.PROCESSES_DIVERGE,
                "Processes 0 and "
                    + process
                    + " first differ at "
                    + Stream.of(first, other)
                        .flatMap(all -> all.stream().skip(at).limit(1))
                        .map(one -> one.name() + " (" + one.position() + ")")
                        .collect(Collectors.joining(" and "))
                    + ".",
                List.of()));
      }
    }
    return Optional.empty();
  }

  private static Optional<Finding> inFrames(List<Plan> plans) {
    List<Object> first = frame(plans.getFirst());
    return IntStream.range(1, plans.size())
        .filter(process -> !frame(plans.get(process)).equals(first))
        .mapToObj(process ->
            new Finding(
                Finding.Kind.PROCESSES_DIVERGE,
                "Processes 0 and "
                    + process
                    + " have the same instructions, but other roots, computations or streams.",
                List.of()))
        .findFirst();
  }

  /** All that decides what a plan does, besides its instructions. */
  private static List<Object> frame(Plan plan) {
    return List.of(
        plan.module().entry().name(),
        plan.streams().collectiveStreams(),
        plan.module().computations().stream()
            .map(computation -> List.of(computation.name(), computation.root().name()))
            .toList());
  }

  private static List<Instruction> instructions(Plan plan) {
    return plan.module().computations().stream()
        .flatMap(computation -> computation.instructions().stream())
        .toList();
  }

  /** Source paths may differ from host to host. */
  private static List<Object> meaning(Instruction instruction) {
    return List.of(
        instruction.name(),
        instruction.opcodeText(),
        instruction.shape(),
        instruction.literal(),
        instruction.operands(),
        instruction.attributes().stream()
            .filter(attribute -> !attribute.name().equals("metadata"))
            .map(attribute -> attribute.name() + "=" + attribute.value())
            .toList());
  }

  private static Optional<Finding> inCommunication(List<Plan> plans, Whereabouts whereabouts) {
    List<Place> first = places(plans.getFirst());
    int devices = plans.getFirst().grid().deviceCount() / plans.size();
    for (int process = 1; process < plans.size(); process++) {
      List<Place> other = places(plans.get(process));
      int at =
          Arrays.mismatch(
              first.stream().map(Place::meaning).toArray(),
              other.stream().map(Place::meaning).toArray());
      if (at >= 0) {
        var found = new ArrayList<Finding.Site>();
        for (int which : new int[] {0, process}) {
          (which == 0 ? first : other)
              .stream()
                  .skip(at)
                  .limit(1)
                  .forEach(place ->
                      found.add(
                          whereabouts.of(
                              plans.get(which),
                              place.block,
                              place.id,
                              IntStream.range(which * devices, (which + 1) * devices))));
        }
        return Optional.of(
            new Finding(
                Finding.Kind.PROCESSES_DIVERGE,
                "Processes 0 and "
                    + process
                    + " first differ here, after "
                    + Units.count(at, "like step")
                    + (found.size() == 1 ? "; one of them has nothing more." : "."),
                found));
      }
    }
    return Optional.empty();
  }

  private static List<Place> places(Plan plan) {
    var places = new ArrayList<Place>();
    collect(plan.entry(), new HashSet<>(), places);
    return places;
  }

  private static void collect(Block block, Set<Block> seen, List<Place> places) {
    for (int id = 0; id < block.size(); id++) {
      Thunk thunk = block.thunk(id);
      for (Communication one : thunk.communications()) {
        places.add(
            new Place(
                block,
                id,
                List.of(one.opcode(), one.bytes(), one.peers().groups(), one.peers().pairs())));
      }
      if (!thunk.blocks().isEmpty() && thunk.bypassesQueue()) {
        places.add(
            new Place(
                block,
                id,
                List.of(
                    thunk instanceof Thunk.Loop loop ? loop.tripCount() : thunk.blocks().size())));
        thunk.blocks().stream().filter(seen::add).forEach(callee -> collect(callee, seen, places));
      }
    }
  }
}
