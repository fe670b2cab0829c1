package dev.dovetail.rewrite;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.rewrite.FusedFlow.Array;
import dev.dovetail.rewrite.FusedFlow.Reader;
import dev.dovetail.util.Units;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Converts a shard ahead of its gather, if all that reads the result first narrows it to one type.
 *
 * <pre>
 * g = f32[8] all-gather(x)                  n = bf16[2] convert(x)
 * t = f32[8] transpose(g)          =&gt;       g = bf16[8] all-gather(n)
 * f(bf16[8] convert(t))                     f(bf16[8] transpose(g))
 * </pre>
 *
 * The convert joins the fusion that makes the shard, if nothing else needs the wide one.
 */
public final class NarrowGathers implements Pass {
  /** The types that every collective library moves. */
  private static final Set<ElementType> SENDABLE =
      EnumSet.of(
          ElementType.F32,
          ElementType.BF16,
          ElementType.F16,
          ElementType.F8E4M3FN,
          ElementType.F8E5M2,
          ElementType.S32,
          ElementType.U32,
          ElementType.S8,
          ElementType.U8);

  /**
   * A gather.
   *
   * @param converts for each operand, one of its readers' converts, if they can move
   * @param fusionIds the fusions that hold a convert of one of its results
   */
  private record Narrowing(
      CollectiveSite site, List<Optional<Instruction>> converts, BitSet fusionIds) {
    List<ArrayShape> results() {
      List<ArrayShape> wide = site.operation().shape().leaves();
      return IntStream.range(0, wide.size())
          .mapToObj(
              i -> converts.get(i).map(to -> wide.get(i).withType(type(to))).orElse(wide.get(i)))
          .toList();
    }

    long savedBytes() {
      return site.operation().shape().byteSize()
          - results().stream().mapToLong(Shape::byteSize).sum();
    }
  }

  @Override
  public Stream<Candidate> propose(Plan plan) {
    var uses = new Uses();
    var found = new LinkedHashMap<Computation, List<Narrowing>>();
    plan.blocks()
        .forEach(block -> found.put(block.computation(), find(plan.module(), block, uses)));
    found.values().removeIf(List::isEmpty);
    if (found.isEmpty()) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(plan.module());
    found.forEach((computation, narrowings) -> narrow(editor, computation, narrowings, uses));
    List<Narrowing> all = found.values().stream().flatMap(List::stream).toList();
    return Stream.of(
        new Candidate(
            editor.result(),
            "Moved a narrowing convert ahead of "
                + Units.count(all.size(), "gather")
                + ", for "
                + Units.bytes(all.stream().mapToLong(Narrowing::savedBytes).sum())
                + " less to gather."));
  }

  private static List<Narrowing> find(HloModule module, Block block, Uses uses) {
    var flow = new FusedFlow(module, block.computation(), uses);
    return CollectiveSite.in(module, block).stream()
        .filter(site ->
            site.opcode() == Opcode.ALL_GATHER && site.isArrayByArray() && !site.isInPlace())
        .map(site -> narrowing(flow, site))
        .filter(narrowing -> narrowing.savedBytes() > 0)
        .toList();
  }

  private static Narrowing narrowing(FusedFlow flow, CollectiveSite site) {
    var fusionIds = new BitSet();
    List<Optional<Instruction>> converts =
        IntStream.range(0, site.operandShapes().size())
            .mapToObj(leaf -> commonConvert(flow, Array.outside(site.resultId(), leaf), fusionIds))
            .toList();
    return new Narrowing(site, converts, fusionIds);
  }

  private static Optional<Instruction> commonConvert(
      FusedFlow flow, Array gathered, BitSet fusionIds) {
    var converts = new ArrayList<Instruction>();
    var open = new ArrayDeque<>(List.of(gathered));
    while (!open.isEmpty()) {
      Array array = open.remove();
      for (Reader reader : flow.readers(array)) {
        if (flow.onlyMoves(reader)) {
          open.add(reader.result());
        } else if (flow.is(reader, Opcode.CONVERT)
            && narrows(flow.shape(array), flow.shape(reader.result()))) {
          converts.add(flow.instruction(reader.result()));
          if (reader.fusionId() >= 0) {
            fusionIds.set(reader.fusionId());
          }
        } else {
          return Optional.empty();
        }
      }
    }
    return converts.stream()
        .findFirst()
        .filter(first -> converts.stream().allMatch(each -> type(each) == type(first)));
  }

  private static boolean narrows(ArrayShape from, ArrayShape to) {
    return SENDABLE.contains(to.type())
        && to.type().bits() < from.type().bits()
        && from.isOrdinary()
        && to.isOrdinary()
        && ElementOrder.of(from).equals(ElementOrder.of(to));
  }

  private static ElementType type(Instruction convert) {
    return ((ArrayShape) convert.shape()).type();
  }

  private static void narrow(
      ModuleEditor editor, Computation computation, List<Narrowing> narrowings, Uses uses) {
    ComputationEditor caller = editor.edit(computation.name());
    var changed = new BitSet();
    var retyped = new BitSet();
    narrowings.forEach(narrowing -> retyped.or(narrowing.fusionIds));
    for (Narrowing narrowing : narrowings) {
      CollectiveSite site = narrowing.site;
      Instruction issuer = caller.get(site.issuer().name());
      var shards = new ArrayList<Instruction>();
      for (int i = 0; i < issuer.operands().size(); i++) {
        Instruction shard = caller.get(issuer.operands().get(i));
        int operand = i;
        shards.add(
            narrowing
                .converts
                .get(i)
                .map(convert -> Converts.ahead(editor, site, operand, convert, retyped, uses))
                .orElse(shard));
      }
      List<Instruction> gather =
          site.on(
              shards.stream().map(Instruction::name).toList(),
              shards.stream().map(Instruction::shape).toList(),
              narrowing.results(),
              editor);
      caller.replace(
          issuer.name(),
          List.of(ControlEdges.after(gather.getFirst(), issuer.controlPredecessors())));
      if (site.isAsync()) {
        Instruction done = caller.get(site.result().name());
        caller.replace(
            done.name(), List.of(ControlEdges.after(gather.getLast(), done.controlPredecessors())));
      }
      changed.set(site.resultId());
    }
    Retyping.after(editor, computation, changed, uses);
    caller.removeDeadCode();
  }
}
