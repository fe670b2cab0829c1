package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.ReductionKind;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.plan.Block;
import dev.dovetail.rewrite.FusedFlow.Array;
import dev.dovetail.rewrite.FusedFlow.Reader;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the sums across devices that a loop does nothing with but add them to its state. */
final class Accumulations {
  /** A scatter's local sum is as large as its operand, which costs memory and traffic. */
  private static final long MAX_SCATTERED_BYTES = 1 << 16;

  /** The gate follows a sum through no more operations. */
  private static final int MAX_STEPS = 8;

  private final HloModule module;
  private final Loop loop;
  private final Uses uses = new Uses();
  private final FusedFlow flow;

  /** For the free operand of each add that accumulates, its element of the state. */
  private final Map<Reader, Integer> accumulators = new HashMap<>();

  /** One array of a collective, and the elements of the state that it is added to. */
  record Accumulation(CollectiveSite site, int leaf, List<Integer> elements) {}

  private Accumulations(HloModule module, Loop loop) {
    this.module = module;
    this.loop = loop;
    flow = new FusedFlow(module, loop.body(), uses);
  }

  /** Those of a loop whose state is a tuple of arrays. */
  static List<Accumulation> in(HloModule module, Loop loop, Block body) {
    return new Accumulations(module, loop).find(body);
  }

  private List<Accumulation> find(Block body) {
    for (int element = 0; element < loop.instruction().shape().leafCount(); element++) {
      noteIfAccumulator(element);
    }
    var found = new ArrayList<Accumulation>();
    for (CollectiveSite site : CollectiveSite.in(module, body)) {
      for (int leaf = 0; isSum(site) && leaf < site.operandShapes().size(); leaf++) {
        List<Integer> elements = addedTo(site, leaf);
        if (!elements.isEmpty()) {
          found.add(new Accumulation(site, leaf, elements));
        }
      }
    }
    return found;
  }

  private boolean isSum(CollectiveSite site) {
    return site.isArrayByArray()
        && site.opcode() != Opcode.ALL_GATHER
        && (site.operandShapes().size() == 1
            || uses.onlyTakeElements(site.computation(), site.resultId()))
        && ReductionKind.match(module.callees(site.operation()).getFirst())
            .equals(Optional.of(ReductionKind.SUM));
  }

  private void noteIfAccumulator(int element) {
    var tested = new Leaf(loop.condition().parameterId(0), element);
    if (!uses.of(loop.condition(), tested, EnumSet.of(Forwarding.ELEMENT)).isEmpty()) {
      return;
    }
    soleReader(Array.outside(loop.body().parameterId(0), element))
        .filter(add -> flow.is(add, Opcode.ADD) && keepsOrder(add))
        .filter(add ->
            soleReader(add.result())
                .filter(end -> end.use().equals(Uses.Use.returned(element)))
                .isPresent())
        .ifPresent(add -> {
          var other = new Uses.Use(add.use().userId(), 1 - add.use().operand(), 0);
          accumulators.put(new Reader(add.fusionId(), other), element);
        });
  }

  private Optional<Reader> soleReader(Array array) {
    List<Reader> readers = flow.readers(array);
    while (readers.size() == 1 && keepsBytes(readers.getFirst())) {
      readers = flow.readers(readers.getFirst().result());
    }
    return readers.size() == 1 ? Optional.of(readers.getFirst()) : Optional.empty();
  }

  /** Empty if anything else reads the array. */
  private List<Integer> addedTo(CollectiveSite site, int leaf) {
    boolean scatters = site.opcode() == Opcode.REDUCE_SCATTER;
    var sum = Array.outside(site.resultId(), leaf);
    if (!isAssociative(flow.shape(sum).type())
        || !flow.shape(sum).isOrdinary()
        || (scatters && site.operandShapes().get(leaf).byteSize() > MAX_SCATTERED_BYTES)) {
      return List.of();
    }
    var elements = new ArrayList<Integer>();
    List<Reader> readers = flow.readers(sum);
    for (int steps = 0; !readers.isEmpty(); steps++) {
      var next = new ArrayList<Reader>();
      for (Reader reader : readers) {
        Integer element = accumulators.get(reader);
        if (steps > MAX_STEPS || (scatters && !flow.isAlone(reader))) {
          return List.of();
        } else if (element != null && keepsOrder(reader)) {
          elements.add(element);
        } else if (keepsBytes(reader)
            || (isFirstWidening(reader, sum) && keepsOrder(reader))
            || (!scatters && isLinear(reader))) {
          next.addAll(flow.readers(reader.result()));
        } else {
          return List.of();
        }
      }
      readers = next;
    }
    return scatters && elements.size() > 1 ? List.of() : elements;
  }

  /** The narrowest floats saturate. */
  private static boolean isAssociative(ElementType type) {
    return type.isSignedInteger()
        || type.isUnsignedInteger()
        || (type.isFloatingPoint() && type.bits() >= ElementType.F16.bits());
  }

  private boolean isFirstWidening(Reader reader, Array sum) {
    if (!flow.is(reader, Opcode.CONVERT)) {
      return false;
    }
    ElementType from = flow.shape(flow.operand(reader.result(), 0)).type();
    ElementType to = flow.shape(reader.result()).type();
    return from == flow.shape(sum).type()
        && from.isFloatingPoint()
        && to.isFloatingPoint()
        && to.bits() > from.bits();
  }

  /** Whether a reader of a sum gives the sum of what it would make of the parts. */
  private boolean isLinear(Reader reader) {
    return flow.onlyMoves(reader)
        || flow.is(reader, Opcode.NEGATE)
        || (flow.is(reader, Opcode.MULTIPLY)
            && isFinite(flow.operand(reader.result(), 1 - reader.use().operand())));
  }

  private boolean isFinite(Array factor) {
    return flow.constantOf(factor)
        .map(Instruction::literal)
        .filter(text -> !text.contains("inf") && !text.contains("nan"))
        .isPresent();
  }

  private boolean keepsBytes(Reader reader) {
    return flow.onlyMoves(reader)
        && (flow.is(reader, Opcode.BITCAST)
            || (flow.is(reader, Opcode.COPY) && keepsOrder(reader)));
  }

  private boolean keepsOrder(Reader reader) {
    return ElementOrder.of(flow.shape(flow.operand(reader.result(), reader.use().operand())))
        .equals(ElementOrder.of(flow.shape(reader.result())));
  }
}
