package dev.dovetail.rewrite;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceAxis;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.rewrite.FusedFlow.Array;
import dev.dovetail.rewrite.Regrouping.Piece;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Scatters an array whole and slices the shard, where its slices were scattered together.
 *
 * <pre>
 * a = slice(x), columns 0 to 4                   s = reduce-scatter(x), by rows
 * b = slice(x), columns 4 to 6           =&gt;      p = slice(s), columns 0 to 4
 * p, q = reduce-scatter(a, b), by rows           q = slice(s), columns 4 to 6
 * </pre>
 *
 * The same bytes are sent, and only a device's share of them is copied.
 */
public final class SliceAfterScatters implements Pass {
  /** An operand that is a range of one dimension of an array, and all of the others. */
  private record Part(Piece piece, Instruction slice, int kernelId, Whole whole) {
    SliceAxis range() {
      return SliceAxis.of(slice).get(whole.dimension);
    }
  }

  /** An array, and the dimension along which it is cut. */
  private record Whole(int id, int dimension) {}

  @Override
  public Stream<Candidate> propose(Plan plan) {
    var editor = new ModuleEditor(plan.module());
    var uses = new Uses();
    var joined = new ArrayList<Part>();
    for (Block block : plan.blocks()) {
      var flow = new FusedFlow(plan.module(), block.computation(), uses);
      Map<CollectiveSite, List<List<Part>>> found = new LinkedHashMap<>();
      for (CollectiveSite site : CollectiveSite.in(plan.module(), block)) {
        if (site.opcode() == Opcode.REDUCE_SCATTER
            && site.isArrayByArray()
            && site.operandShapes().size() > 1
            && !site.isInPlace()
            && uses.onlyTakeElements(site.computation(), site.resultId())) {
          found.put(site, tilings(plan.module(), site, flow));
        }
      }
      found.values().removeIf(List::isEmpty);
      if (found.isEmpty()) {
        continue;
      }
      var buffers = new BufferUse(plan.module(), block.computation());
      var regrouping = new Regrouping(editor, block.computation());
      found.forEach((site, tilings) -> {
        List<List<Part>> lasting =
            tilings.stream()
                .filter(parts ->
                    buffers.lasts(parts.getFirst().whole.id)
                        && buffers.suitsReadersOf(parts.getFirst().whole.id, site.resultId()))
                .toList();
        if (!lasting.isEmpty()) {
          join(editor, site, lasting, regrouping);
          lasting.forEach(joined::addAll);
        }
      });
      editor.edit(block.computation().name()).removeDeadCode();
    }
    return joined.isEmpty()
        ? Stream.empty()
        : Stream.of(
            new Candidate(
                editor.result(),
                "Moved "
                    + Units.count(joined.size(), "slice")
                    + " of "
                    + Units.bytes(joined.stream().mapToLong(part -> part.piece.bytes()).sum())
                    + " behind their reduce-scatters."));
  }

  /** The sets of operands that make up an array, and whose kernels do nothing else. */
  private static List<List<Part>> tilings(HloModule module, CollectiveSite site, FusedFlow flow) {
    return Piece.of(site).stream()
        .flatMap(piece -> part(module, piece, flow).stream())
        .sorted(Comparator.comparingLong(part -> part.range().start()))
        .collect(Collectors.groupingBy(Part::whole, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .filter(parts -> tile(site.computation(), parts))
        .toList();
  }

  private static boolean tile(Computation computation, List<Part> parts) {
    long end = 0;
    for (Part part : parts) {
      if (part.range().start() != end) {
        return false;
      }
      end = part.range().limit();
    }
    Whole whole = parts.getFirst().whole;
    int outputs =
        parts.stream()
            .mapToInt(Part::kernelId)
            .distinct()
            .map(id -> computation.instruction(id).shape().leafCount())
            .sum();
    return end == shape(computation, whole).dimensions().get(whole.dimension)
        && outputs == parts.size();
  }

  private static Optional<Part> part(HloModule module, Piece piece, FusedFlow flow) {
    Computation computation = piece.site().computation();
    Array made = flow.operand(Array.outside(piece.site().issueId(), 0), piece.index());
    Instruction slice = flow.instruction(made);
    if (slice.opcode() != Opcode.SLICE || flow.readers(made).size() != 1) {
      return Optional.empty();
    }
    int kernelId = made.fusionId() < 0 ? made.id() : made.fusionId();
    int operand = 0;
    if (made.fusionId() >= 0) {
      Computation body = module.callees(computation.instruction(kernelId)).getFirst();
      Instruction source = body.instruction(body.operandId(made.id(), 0));
      if (source.opcode() != Opcode.PARAMETER) {
        return Optional.empty();
      }
      operand = source.parameterNumber();
    }
    int wholeId = computation.operandId(kernelId, operand);
    var whole = (ArrayShape) computation.instruction(wholeId).shape();
    int[] cut =
        IntStream.range(0, whole.rank())
            .filter(axis ->
                !whole.dimensions().get(axis).equals(piece.operand().dimensions().get(axis)))
            .toArray();
    return cut.length == 1
            && cut[0] != scattered(piece.site())
            && SliceAxis.of(slice).stream().allMatch(range -> range.stride() == 1)
            && whole.isOrdinary()
            && whole.layout().equals(piece.operand().layout())
            && whole.layout().equals(piece.result().layout())
            && !KernelSite.isPlaced(computation.instruction(kernelId))
        ? Optional.of(new Part(piece, slice, kernelId, new Whole(wholeId, cut[0])))
        : Optional.empty();
  }

  private static void join(
      ModuleEditor editor, CollectiveSite site, List<List<Part>> tilings, Regrouping regrouping) {
    Computation computation = site.computation();
    ComputationEditor caller = editor.edit(computation.name());
    Instruction issuer = caller.get(site.issuer().name());
    var others = new ArrayList<>(Piece.of(site));
    tilings.forEach(parts -> parts.forEach(part -> others.remove(part.piece)));
    var operands = new ArrayList<Instruction>();
    var shapes = new ArrayList<ArrayShape>();
    for (List<Part> parts : tilings) {
      Whole whole = parts.getFirst().whole;
      operands.add(caller.get(computation.instruction(whole.id).name()));
      shapes.add(
          widened(parts.getFirst().piece.result(), shape(computation, whole), whole.dimension));
    }
    for (Piece piece : others) {
      operands.add(caller.get(issuer.operands().get(piece.index())));
      shapes.add(piece.result());
    }
    List<Instruction> scatter =
        site.on(
            operands.stream().map(Instruction::name).toList(),
            operands.stream().map(Instruction::shape).toList(),
            shapes,
            editor);
    Instruction done = caller.get(site.result().name());
    caller.insertBefore(
        issuer.name(),
        List.of(ControlEdges.after(scatter.getFirst(), issuer.controlPredecessors())));
    if (site.isAsync()) {
      caller.insertBefore(
          done.name(), List.of(ControlEdges.after(scatter.getLast(), done.controlPredecessors())));
    }
    for (int i = 0; i < shapes.size(); i++) {
      Instruction shard = scatter.getLast();
      if (shapes.size() > 1) {
        shard = Kernels.element(editor, shard, i);
        caller.insertBefore(done.name(), List.of(shard));
      }
      if (i >= tilings.size()) {
        redirect(caller, regrouping.takers(others.get(i - tilings.size())), shard);
        continue;
      }
      for (Part part : tilings.get(i)) {
        Instruction slice = sliceOf(editor, shard, part);
        caller.insertBefore(done.name(), List.of(slice));
        redirect(caller, regrouping.takers(part.piece), slice);
      }
    }
    // Only control edges still lead to the old ones.
    caller.replaceWithExisting(done.name(), scatter.getLast().name());
    if (site.isAsync()) {
      caller.replaceWithExisting(issuer.name(), scatter.getFirst().name());
    }
  }

  private static void redirect(ComputationEditor caller, List<String> takers, Instruction array) {
    takers.forEach(taker -> caller.replaceWithExisting(taker, array.name()));
  }

  private static Instruction sliceOf(ModuleEditor editor, Instruction shard, Part part) {
    ArrayShape result = part.piece.result();
    String ranges =
        IntStream.range(0, result.rank())
            .mapToObj(axis ->
                axis == part.whole.dimension
                    ? part.range().start() + ":" + part.range().limit()
                    : "0:" + result.dimensions().get(axis))
            .collect(Collectors.joining("], [", "{[", "]}"));
    Instruction slice =
        Instruction.of(editor.freshName("slice.new"), result, Opcode.SLICE, shard.name());
    return Kernels.of(
        editor,
        Kernels.creditedTo(part.slice, Keys.SLICE.set(slice, ranges)),
        List.of(shard.shape()));
  }

  private static ArrayShape widened(ArrayShape part, ArrayShape whole, int dimension) {
    var sizes = new ArrayList<>(part.dimensions());
    sizes.set(dimension, whole.dimensions().get(dimension));
    return new ArrayShape(part.type(), sizes, Set.of(), part.layout(), false);
  }

  private static ArrayShape shape(Computation computation, Whole whole) {
    return (ArrayShape) computation.instruction(whole.id).shape();
  }

  private static long scattered(CollectiveSite site) {
    return Keys.DIMENSIONS.of(site.operation()).getFirst();
  }
}
