package dev.dovetail.check;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Finding;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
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
  private final boolean seesConstants;
  private final Map<Computation, Block> blocks = new HashMap<>();
  private final Map<Computation, List<Long>> results = new HashMap<>();
  private final List<Sent> sent = new ArrayList<>();

  private record Sent(Block block, int id, long hash) {}

  private Swaps(Plan plan, boolean seesConstants) {
    this.plan = plan;
    this.seesConstants = seesConstants;
    plan.allBlocks().forEach(block -> blocks.put(block.computation(), block));
    Computation entry = plan.module().entry();
    walk(
        entry,
        IntStream.range(0, entry.parameterCount())
            .mapToObj(number -> leaves(number, entry.instruction(entry.parameterId(number))))
            .toList());
  }

  /** Hosts may also differ in a constant, such as their index, so both views are tried. */
  static Optional<Finding> find(List<Plan> plans, Whereabouts whereabouts) {
    int share = plans.getFirst().grid().deviceCount() / plans.size();
    for (boolean seesConstants : List.of(true, false)) {
      var first = new Swaps(plans.getFirst(), seesConstants);
      for (int process = 1; process < plans.size(); process++) {
        var other = new Swaps(plans.get(process), seesConstants);
        OptionalInt at = first.firstSwap(other);
        if (at.isPresent()) {
          return Optional.of(
              new Finding(
                  Finding.Kind.PROCESSES_DIVERGE,
                  "Processes 0 and "
                      + process
                      + " exchange the same values in different orders. Operations match by order,"
                      + " so these two would meet.",
                  List.of(
                      first.site(at.getAsInt(), 0, share, whereabouts),
                      other.site(at.getAsInt(), process, share, whereabouts))));
        }
      }
    }
    return Optional.empty();
  }

  /** The first place at which each sends what the other sends elsewhere. */
  private OptionalInt firstSwap(Swaps other) {
    Set<Long> mine = sent.stream().map(Sent::hash).collect(Collectors.toSet());
    Set<Long> theirs = other.sent.stream().map(Sent::hash).collect(Collectors.toSet());
    return IntStream.range(0, Math.min(sent.size(), other.sent.size()))
        .filter(at ->
            sent.get(at).hash != other.sent.get(at).hash
                && theirs.contains(sent.get(at).hash)
                && mine.contains(other.sent.get(at).hash))
        .findFirst();
  }

  private Finding.Site site(int at, int process, int share, Whereabouts whereabouts) {
    return whereabouts.of(
        plan,
        sent.get(at).block,
        sent.get(at).id,
        IntStream.range(process * share, (process + 1) * share));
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
          && block.step(id).callees().isEmpty()
          && !block.step(id).communications().isEmpty()) {
        sent.add(
            new Sent(
                block,
                id,
                mix(block.step(id).communications().getFirst().opcode().ordinal(), operands)));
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
            Stream.of(instruction.opcodeText(), seesConstants ? instruction.literal() : ""),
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
