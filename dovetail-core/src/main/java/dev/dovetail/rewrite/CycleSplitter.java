package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.collective.GroupMode;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.collective.TransferConfig;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Cuts the rings of a permute, so that each half can become a send and a receive.
 *
 * <pre>
 * r = permute(x), {{0,1},{1,2},{2,0}}   =>   b = permute(x), {{2,0}}
 *                                            f = permute(x), {{0,1},{1,2}}
 *                                            r = select(id is 0, b, f)
 * </pre>
 *
 * Several operands are first separated, and a device that sends to itself keeps its operand.
 */
public final class CycleSplitter {
  private final ModuleEditor editor;
  private final DeviceGrid grid;
  private long lastChannel;

  private CycleSplitter(Plan plan) {
    editor = new ModuleEditor(plan.module());
    grid = plan.grid();
    lastChannel =
        plan.module().computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .flatMapToLong(instruction -> Collectives.channelId(instruction).stream())
            .max()
            .orElse(0);
  }

  /** The pass that splits whatever could then be decomposed. It has one candidate. */
  public static Pass pass(Decomposable wanted) {
    return plan -> Stream.of(new CycleSplitter(plan).splitAll(plan, wanted));
  }

  private Candidate splitAll(Plan plan, Decomposable wanted) {
    Map<String, Loop> loops = Decomposable.loopsByBody(plan);
    var remarks = new ArrayList<Candidate.Remark>();
    for (Block block : plan.blocks()) {
      Computation body = block.computation();
      for (Permute permute : Permute.in(plan.module(), body)) {
        if (!Keys.SLICE_SIZES.isIn(permute.plain())
            && wanted.obstacle(permute, body, loops.get(body.name())).isEmpty()
            && Decomposable.shapeObstacle(permute).isPresent()) {
          List<String> halves = split(permute, editor.edit(body.name()));
          remarks.add(
              new Candidate.Remark(
                  permute.plain().name(), false, "split into " + String.join(", ", halves)));
        }
      }
    }
    return new Candidate(editor.result(), remarks);
  }

  /** Replaces a permute with plain ones that hold no cycle, and returns their names. */
  private List<String> split(Permute permute, ComputationEditor body) {
    Instruction plain = permute.current(body);
    Set<SourceTargetPair> cut = Set.copyOf(permute.backEdges());
    List<SourceTargetPair> forward =
        permute.pairs().stream().filter(pair -> !cut.contains(pair)).toList();
    Map<Boolean, List<SourceTargetPair>> back =
        permute.backEdges().stream()
            .collect(Collectors.partitioningBy(pair -> pair.source() == pair.target()));
    List<ArrayShape> shapes = plain.shape().leaves();
    var halves = new ArrayList<Instruction>();
    var rest = new ArrayList<Instruction>();
    var results = new ArrayList<String>();
    for (int i = 0; i < shapes.size(); i++) {
      Instruction single =
          plain
              .withOperands(List.of(plain.operands().get(i)))
              .withOperation(plain.opcodeText(), shapes.get(i));
      List<SourceTargetPair> wrapping = back.getOrDefault(false, List.of());
      String wrapped = wrapping.isEmpty() ? "" : half(single, "-back", wrapping, halves);
      String result = half(single, cut.isEmpty() ? "-part" : "-forward", forward, halves);
      result = select(single, wrapping, wrapped, result, rest);
      results.add(
          select(
              single,
              back.getOrDefault(true, List.of()),
              single.operands().getFirst(),
              result,
              rest));
    }
    if (plain.shape() instanceof TupleShape) {
      rest.add(
          Instruction.of(
              permute.resultName(), plain.shape(), Opcode.TUPLE, results.toArray(String[]::new)));
    } else {
      rest.add(rest.removeLast().withName(permute.resultName()));
    }
    permute.replace(body, halves, rest);
    return halves.stream().map(Instruction::name).toList();
  }

  private String half(
      Instruction permute, String suffix, List<SourceTargetPair> pairs, List<Instruction> halves) {
    Instruction half =
        Keys.SOURCE_TARGET_PAIRS.set(
            permute.withName(editor.freshName(permute.name() + suffix)),
            SourceTargetPair.toText(pairs));
    TransferConfig whole = TransferConfig.of(permute);
    if (whole.validation() == TransferConfig.Validation.BOUNDED) {
      Map<SourceTargetPair, TransferConfig.Bounds> windows =
          IntStream.range(0, whole.pairs().size())
              .boxed()
              .collect(Collectors.toMap(whole.pairs()::get, whole.bounds()::get));
      half =
          Frontend.SEND_RECV_VALIDATION.set(
              half,
              pairs.stream()
                  .map(pair -> requireNonNull(windows.get(pair)))
                  .map(bounds -> "{" + bounds.first() + "," + bounds.last() + "}")
                  .collect(joining(",", "{", "}")));
    }
    half = Keys.BACKEND_CONFIG.remove(half);
    halves.add(
        halves.isEmpty() || Collectives.channelId(permute).isEmpty()
            ? half
            : Keys.CHANNEL_ID.set(half, ++lastChannel));
    return half.name();
  }

  /** One value on the targets of some pairs, and another elsewhere. */
  private String select(
      Instruction permute,
      List<SourceTargetPair> pairs,
      String onTargets,
      String elsewhere,
      List<Instruction> out) {
    if (pairs.isEmpty()) {
      return elsewhere;
    }
    GroupMode mode = GroupMode.of(permute);
    Set<Integer> targets = pairs.stream().map(SourceTargetPair::target).collect(Collectors.toSet());
    var shape = (ArrayShape) permute.shape();
    UnaryOperator<String> name = suffix -> editor.freshName(permute.name() + suffix);
    Function<Instruction, String> add =
        instruction -> {
          out.add(instruction);
          return instruction.name();
        };
    String table =
        IntStream.range(0, mode.idCount(grid))
            .mapToObj(id -> targets.contains(id) ? "1" : "0")
            .collect(joining(", ", "{", "}"));
    String id =
        add.apply(
            Instruction.of(
                name.apply("-id"),
                ArrayShape.of(ElementType.U32),
                mode == GroupMode.CROSS_PARTITION ? Opcode.PARTITION_ID : Opcode.REPLICA_ID));
    String all =
        add.apply(
            new Instruction(
                name.apply("-targets"),
                ArrayShape.of(ElementType.PRED, mode.idCount(grid)),
                Opcode.CONSTANT.text(),
                List.of(),
                table,
                List.of(),
                permute.position()));
    String mine =
        add.apply(
            Keys.DYNAMIC_SLICE_SIZES.set(
                Instruction.of(
                    name.apply("-entry"),
                    ArrayShape.of(ElementType.PRED, 1),
                    Opcode.DYNAMIC_SLICE,
                    all,
                    id),
                List.of(1L)));
    String scalar =
        add.apply(
            Instruction.of(
                name.apply("-is-target"), ArrayShape.of(ElementType.PRED), Opcode.RESHAPE, mine));
    var maskShape =
        new ArrayShape(
            ElementType.PRED,
            shape.dimensions(),
            shape.dynamicDimensions(),
            shape.layout().map(layout -> new Layout(layout.minorToMajor(), "")),
            false);
    String mask =
        add.apply(
            Keys.DIMENSIONS.set(
                Instruction.of(name.apply("-mask"), maskShape, Opcode.BROADCAST, scalar),
                List.of()));
    return add.apply(
        Instruction.of(name.apply("-select"), shape, Opcode.SELECT, mask, onTargets, elsewhere));
  }
}
