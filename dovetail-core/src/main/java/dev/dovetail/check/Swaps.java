package dev.dovetail.check;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.Metadata;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Finding;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds processes that exchange the same values in different orders. Their operations may match in
 * kind and size, and yet combine one's weights with another's biases.
 *
 * <p>Names follow the order, so values are told apart by a hash of how they are computed.
 */
final class Swaps {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final Set<String> INCIDENTAL =
      Set.of(
          Keys.METADATA.name(),
          Keys.BACKEND_CONFIG.name(),
          Keys.CHANNEL_ID.name(),
          Keys.CONTROL_PREDECESSORS.name(),
          Keys.FRONTEND_ATTRIBUTES.name());

  private final Plan plan;
  private final View view;
  private final Map<Computation, Block> blocks = new HashMap<>();
  private final Map<Computation, List<Long>> results = new HashMap<>();
  private final List<Sent> sent = new ArrayList<>();

  /** What tells values apart. A swap in any view counts. */
  private enum View {
    EXACT,
    /** Hosts may also differ in a constant, such as their index. */
    WITHOUT_CONSTANTS,
    /** Hosts may also have numbered their arguments in different orders. */
    BY_ARGUMENT_NAMES
  }

  private record Sent(Block block, int id, long hash) {
    List<Object> peers() {
      Peers peers = block.thunk(id).communications().getFirst().peers();
      return List.of(peers.groups(), peers.pairs());
    }
  }

  private Swaps(Plan plan, View view) {
    this.plan = plan;
    this.view = view;
    plan.allBlocks().forEach(block -> blocks.put(block.computation(), block));
    Computation entry = plan.module().entry();
    walk(
        entry,
        IntStream.range(0, entry.parameterCount())
            .mapToObj(number -> entry.instruction(entry.parameterId(number)))
            .map(parameter ->
                leaves(
                    view == View.BY_ARGUMENT_NAMES
                        ? name(parameter).hashCode()
                        : parameter.parameterNumber(),
                    parameter))
            .toList());
  }

  private static String name(Instruction parameter) {
    String given = Metadata.of(parameter).opName();
    return given.isEmpty() ? parameter.name() : given;
  }

  static Optional<Finding> find(List<Plan> plans, Whereabouts whereabouts) {
    int share = plans.getFirst().grid().deviceCount() / plans.size();
    for (View view : View.values()) {
      var first = new Swaps(plans.getFirst(), view);
      for (int process = 1; process < plans.size(); process++) {
        var other = new Swaps(plans.get(process), view);
        Optional<List<Sent>> swapped = first.firstSwap(other);
        if (swapped.isPresent()) {
          return Optional.of(
              new Finding(
                  Finding.Kind.PROCESSES_DIVERGE,
                  "Processes 0 and "
                      + process
                      + " exchange the same values in different orders. Operations match by order,"
                      + " so these two would meet.",
                  List.of(
                      first.site(swapped.get().getFirst(), 0, share, whereabouts),
                      other.site(swapped.get().getLast(), process, share, whereabouts))));
        }
      }
    }
    return Optional.empty();
  }

  /** The first two that differ, among the values that both send to the same peers. */
  private Optional<List<Sent>> firstSwap(Swaps other) {
    Map<List<Object>, List<Sent>> theirsByPeers = other.alsoSentBy(this);
    for (var byPeers : alsoSentBy(other).entrySet()) {
      List<Sent> mine = byPeers.getValue();
      List<Sent> theirs = theirsByPeers.getOrDefault(byPeers.getKey(), List.of());
      for (int at = 0; at < Math.min(mine.size(), theirs.size()); at++) {
        if (mine.get(at).hash != theirs.get(at).hash) {
          return Optional.of(List.of(mine.get(at), theirs.get(at)));
        }
      }
    }
    return Optional.empty();
  }

  private Map<List<Object>, List<Sent>> alsoSentBy(Swaps other) {
    Set<Long> theirs = other.sent.stream().map(Sent::hash).collect(Collectors.toSet());
    return sent.stream()
        .filter(one -> theirs.contains(one.hash))
        .collect(Collectors.groupingBy(Sent::peers, LinkedHashMap::new, Collectors.toList()));
  }

  private Finding.Site site(Sent one, int process, int share, Whereabouts whereabouts) {
    return whereabouts.of(
        plan, one.block, one.id, IntStream.range(process * share, (process + 1) * share));
  }

  /** The hash of each array of the result. A block is walked once, for its first caller. */
  private List<Long> walk(Computation computation, List<List<Long>> arguments) {
    List<Long> known = results.get(computation);
    if (known != null) {
      long given = mix(0, arguments);
      return known.stream().map(hash -> mix(hash, given)).toList();
    }
    Block block = blocks.get(computation);
    var hashes = new ArrayList<List<Long>>();
    for (int id = 0; id < computation.size(); id++) {
      List<List<Long>> operands =
          Arrays.stream(computation.operandIds(id)).mapToObj(hashes::get).toList();
      hashes.add(hashes(computation, id, operands, arguments));
      if (block != null
          && block.thunk(id).callees().isEmpty()
          && !block.thunk(id).communications().isEmpty()) {
        sent.add(
            new Sent(
                block,
                id,
                mix(
                    block.thunk(id).communications().getFirst().opcode().text().hashCode(),
                    operands)));
      }
    }
    results.put(computation, hashes.get(computation.rootId()));
    return hashes.get(computation.rootId());
  }

  private List<Long> hashes(
      Computation computation, int id, List<List<Long>> operands, List<List<Long>> arguments) {
    Instruction instruction = computation.instruction(id);
    Forwarding forwarding = Forwarding.of(instruction);
    if (forwarding == Forwarding.TUPLE) {
      return operands.stream().flatMap(List::stream).toList();
    }
    if (forwarding == Forwarding.ELEMENT) {
      LeafRange range = Forwarding.element(computation, id);
      return operands.getFirst().subList(range.first(), range.first() + range.count());
    }
    if (forwarding != Forwarding.NONE) {
      return operands.getFirst();
    }
    if (instruction.opcode() == Opcode.PARAMETER
        && instruction.parameterNumber() < arguments.size()) {
      return arguments.get(instruction.parameterNumber());
    }
    List<Computation> callees = plan.module().callees(instruction);
    return switch (instruction.opcode()) {
      case FUSION, CALL -> walk(callees.getFirst(), operands);
      case WHILE -> {
        walk(callees.getFirst(), operands);
        yield walk(callees.getLast(), operands);
      }
      case CONDITIONAL ->
          leaves(
              mix(
                  0,
                  IntStream.range(0, callees.size())
                      .mapToObj(i -> walk(callees.get(i), operands.subList(i + 1, i + 2)))
                      .toList()),
              instruction);
      case ASYNC_START -> leaves(mix(0, List.of(walk(callees.getFirst(), operands))), instruction);
      default -> leaves(mix(meaning(instruction).hashCode(), operands), instruction);
    };
  }

  /** Leaves out what is numbered in order, or tuned on each host. */
  private List<String> meaning(Instruction instruction) {
    Stream<String> attributes =
        instruction.attributes().stream()
            .filter(attribute ->
                !Instruction.namesComputations(attribute.name())
                    && !INCIDENTAL.contains(attribute.name()))
            .map(Attribute::value);
    return Stream.concat(
            Stream.of(instruction.opcodeText(), view == View.EXACT ? instruction.literal() : ""),
            attributes)
        .toList();
  }

  private static List<Long> leaves(long hash, Instruction instruction) {
    return IntStream.range(0, instruction.shape().leafCount())
        .mapToObj(leaf -> mix(hash, leaf))
        .toList();
  }

  private static long mix(long hash, List<List<Long>> operands) {
    return operands.stream().flatMap(List::stream).reduce(hash, Swaps::mix);
  }

  private static long mix(long hash, long next) {
    long product = (Long.rotateLeft(hash + 1, 27) ^ next) * GOLDEN_RATIO;
    return product ^ (product >>> Integer.SIZE);
  }
}
