package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.rewrite.Uses.Use;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The dataflow of a computation as if it had no tuples, and its generated fusions were inlined. */
final class FusedFlow {
  private static final Set<Forwarding> TUPLES = EnumSet.of(Forwarding.TUPLE, Forwarding.ELEMENT);
  private static final int OUTSIDE = -1;

  private final HloModule module;
  private final Computation computation;
  private final Uses uses;

  /** An array of the computation, or of the fusion with that id. */
  record Array(int fusionId, int id, int leaf) {
    static Array outside(int id, int leaf) {
      return new Array(OUTSIDE, id, leaf);
    }
  }

  /** An operand of an operation, or a leaf of the computation's result. */
  record Reader(int fusionId, Use use) {
    /** What the operation gives. */
    Array result() {
      return new Array(fusionId, use.userId(), 0);
    }
  }

  FusedFlow(HloModule module, Computation computation, Uses uses) {
    this.module = module;
    this.computation = computation;
    this.uses = uses;
  }

  Instruction instruction(Array array) {
    return home(array.fusionId).instruction(array.id);
  }

  ArrayShape shape(Array array) {
    return instruction(array).shape().leaves().get(array.leaf);
  }

  List<Reader> readers(Array array) {
    var readers = new ArrayList<Reader>();
    for (Use use : uses.of(home(array.fusionId), new Leaf(array.id, array.leaf), TUPLES)) {
      if (array.fusionId != OUTSIDE && use.isReturned()) {
        readers.addAll(readers(Array.outside(array.fusionId, use.leaf())));
      } else if (array.fusionId == OUTSIDE && !use.isReturned() && isOpen(use.userId())) {
        int parameterId = home(use.userId()).parameterId(use.operand());
        readers.addAll(readers(new Array(use.userId(), parameterId, use.leaf())));
      } else {
        readers.add(new Reader(array.fusionId, use));
      }
    }
    return readers;
  }

  /** Where an operand of the operation that gives an array is made. */
  Array operand(Array result, int index) {
    var at = new Array(result.fusionId, home(result.fusionId).operandId(result.id, index), 0);
    while (true) {
      Instruction instruction = instruction(at);
      if (TUPLES.contains(Forwarding.of(instruction))) {
        Leaf source = Forwarding.source(home(at.fusionId), new Leaf(at.id, at.leaf));
        at = new Array(at.fusionId, source.id(), source.leaf());
      } else if (at.fusionId != OUTSIDE && instruction.opcode() == Opcode.PARAMETER) {
        at =
            Array.outside(
                computation.operandId(at.fusionId, instruction.parameterNumber()), at.leaf);
      } else if (at.fusionId == OUTSIDE && isOpen(at.id)) {
        at = new Array(at.id, home(at.id).rootId(), at.leaf);
      } else {
        return at;
      }
    }
  }

  /** The scalar constant that an array repeats. */
  Optional<Instruction> constantOf(Array array) {
    Array at = array;
    while (instruction(at).opcode() == Opcode.BROADCAST) {
      at = operand(at, 0);
    }
    return Fills.constantOf(module, home(at.fusionId), new Leaf(at.id, at.leaf));
  }

  /** Whether a reader gives some or all of an array's elements as they are, and nothing else. */
  boolean onlyMoves(Reader reader) {
    if (reader.use.isReturned()
        || !(instruction(reader.result()).shape() instanceof ArrayShape result)) {
      return false;
    }
    return switch (instruction(reader.result()).opcode()) {
      case BITCAST, RESHAPE, TRANSPOSE, COPY, SLICE ->
          result.isOrdinary() && result.type() == shape(operand(reader.result(), 0)).type();
      default -> false;
    };
  }

  /** Whether a reader is such an operation, and free to move. */
  boolean is(Reader reader, Opcode opcode) {
    return !reader.use.isReturned()
        && instruction(reader.result()).opcode() == opcode
        && (reader.fusionId != OUTSIDE || !KernelSite.isPlaced(instruction(reader.result())));
  }

  /** Whether a reader's kernel gives one array. */
  boolean isAlone(Reader reader) {
    return reader.fusionId == OUTSIDE || home(reader.fusionId).root().shape() instanceof ArrayShape;
  }

  private boolean isOpen(int id) {
    Instruction instruction = computation.instruction(id);
    return KernelSite.isGenerated(instruction)
        && !KernelSite.isPlaced(instruction)
        && !Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(instruction)
        && IntStream.range(0, instruction.operands().size())
            .noneMatch(parameter -> KernelSite.rereads(home(id), parameter, uses));
  }

  private Computation home(int fusionId) {
    return fusionId == OUTSIDE
        ? computation
        : module.callees(computation.instruction(fusionId)).getFirst();
  }
}
