package dev.dovetail.fuzz.oracle;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Frontend;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Enters one device's operations in their meetings, and says what they give. */
final class Exchanges {
  private static final Pattern SET = Pattern.compile("\\{([\\d, ]+)}");

  private final Oracle.Job job;
  private final int device;
  private final Map<String, Integer> executions = new HashMap<>();

  Exchanges(Oracle.Job job, int device) {
    this.job = job;
    this.device = device;
  }

  /** The plain opcode of a collective, a send or a receive, or of its start. */
  static Optional<String> opcode(Instruction instruction) {
    String opcode = instruction.opcodeText().replace("-start", "");
    return switch (opcode) {
      case "all-reduce",
          "all-gather",
          "reduce-scatter",
          "all-to-all",
          "ragged-all-to-all",
          "collective-broadcast",
          "collective-permute",
          "send",
          "recv" ->
          Optional.of(opcode);
      default -> Optional.empty();
    };
  }

  /** Issues an operation whose data, sent or received, has a shape. */
  Later issue(Instruction operation, Shape shape, List<Later> operands, Entry entry) {
    String opcode = opcode(operation).orElseThrow();
    boolean isTransfer = opcode.equals("send") || opcode.equals("recv");
    String reducer =
        job.module().callees(operation).stream()
            .map(one -> one.root().opcodeText())
            .collect(Collectors.joining());
    String kind =
        (isTransfer ? "transfer" : opcode)
            + reducer
            + shape.leaves().stream().map(ArrayShape::elementCount).toList();
    var part = new Meetings.Part(entry, kind, operands);
    if (isTransfer || opcode.equals("collective-permute")) {
      return pairwise(operation, opcode, shape, part);
    }
    List<Integer> group =
        sets(operation.attribute("replica_groups")).stream()
            .filter(one -> one.contains(device))
            .findFirst()
            .orElseThrow();
    entry.group.addAll(group);
    Meetings.Meeting meeting = job.meetings().join(false, group, part);
    return Later.of(() -> {
      List<List<int[]>> byRank = new ArrayList<>();
      for (int rank = 0; rank < group.size(); rank++) {
        byRank.add(meeting.operands(rank).stream().map(Exchanges::ints).toList());
      }
      var leaves = new ArrayList<ArrayValue>();
      for (ArrayShape leaf : shape.leaves()) {
        int[] numbers =
            opcode.equals("ragged-all-to-all")
                ? ragged(byRank, group.indexOf(device))
                : collective(
                    opcode,
                    reducer,
                    byRank.stream().map(all -> all.get(leaves.size())).toList(),
                    group.indexOf(device),
                    (int) leaf.elementCount());
        leaves.add(ArrayValue.of(leaf, MemorySegment.ofArray(numbers)));
      }
      return Value.of(shape, leaves);
    });
  }

  private Later pairwise(Instruction operation, String opcode, Shape shape, Meetings.Part part) {
    boolean isPermute = opcode.equals("collective-permute");
    List<List<Integer>> pairs =
        sets(
            isPermute
                ? operation.attribute("source_target_pairs")
                : Frontend.find(operation, "_xla_send_recv_source_target_pairs"));
    List<List<Integer>> windows =
        isPermute ? List.of() : sets(Frontend.find(operation, "_xla_send_recv_validation"));
    int execution = executions.merge(operation.name(), 1, Integer::sum) - 1;
    part.entry().isPairwise = true;
    Set<Integer> connected = part.entry().group;
    connected.add(device);
    for (int round = 0; round < pairs.size(); round++) {
      pairs.stream()
          .filter(pair -> !Collections.disjoint(pair, connected))
          .forEach(connected::addAll);
    }
    Later received = Later.of(() -> Value.zeros(shape));
    for (int i = 0; i < pairs.size(); i++) {
      List<Integer> pair = pairs.get(i);
      if (!windows.isEmpty()
          && (execution < windows.get(i).getFirst() || execution > windows.get(i).getLast())) {
        continue;
      }
      if (pair.getFirst() == device && !opcode.equals("recv")) {
        job.meetings().join(true, pair, part);
      } else if (pair.getLast() == device && !opcode.equals("send")) {
        Meetings.Meeting meeting = job.meetings().join(true, pair, part);
        received = Later.of(() -> meeting.operands(0).getFirst());
      }
    }
    return received;
  }

  private static int[] collective(
      String opcode, String reducer, List<int[]> inputs, int rank, int length) {
    int share = length / inputs.size();
    IntBinaryOperator combine = reducer.equals("add") ? Integer::sum : Math::max;
    IntUnaryOperator reduced =
        at -> inputs.stream().mapToInt(input -> input[at]).reduce(combine).orElseThrow();
    int[] result = new int[length];
    Arrays.setAll(
        result,
        at ->
            switch (opcode) {
              case "all-reduce" -> reduced.applyAsInt(at);
              case "reduce-scatter" -> reduced.applyAsInt(rank * length + at);
              case "all-gather" -> inputs.get(at / share)[at % share];
              case "all-to-all" -> inputs.get(at / share)[rank * share + at % share];
              default -> inputs.getFirst()[at];
            });
    return result;
  }

  /** The operands are the input, the output, input offsets, sizes sent and output offsets. */
  private static int[] ragged(List<List<int[]>> byRank, int rank) {
    int[] result = byRank.get(rank).get(1).clone();
    for (List<int[]> peer : byRank) {
      System.arraycopy(
          peer.get(0), peer.get(2)[rank], result, peer.get(4)[rank], peer.get(3)[rank]);
    }
    return result;
  }

  private static int[] ints(Value value) {
    ArrayValue array = value.leaves().getFirst();
    return LongStream.range(0, array.shape().elementCount())
        .mapToInt(at -> (int) array.longAt(at))
        .toArray();
  }

  private static List<List<Integer>> sets(Optional<Attribute> attribute) {
    return SET.matcher(attribute.map(Attribute::value).orElse(""))
        .results()
        .map(set ->
            Arrays.stream(set.group(1).split(",")).map(id -> Integer.valueOf(id.strip())).toList())
        .toList();
  }
}
