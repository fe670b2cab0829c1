package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The arrays of all the instructions of a computation, numbered through, and which repeat others.
 */
final class Leaves {
  private final Computation computation;
  private final int[] firsts;
  private final int[] sources;
  private final int[] parameters;
  private final BitSet empty = new BitSet();

  Leaves(Computation computation) {
    this.computation = computation;
    firsts = new int[computation.size() + 1];
    for (int id = 0; id < computation.size(); id++) {
      firsts[id + 1] = firsts[id];
      for (ArrayShape array : computation.instruction(id).shape().leaves()) {
        empty.set(firsts[id + 1]++, array.byteSize() == 0);
      }
    }
    sources = new int[count()];
    Arrays.fill(sources, -1);
    for (int id = 0; id < computation.size(); id++) {
      link(id);
    }
    int[] ids = new int[computation.parameterCount()];
    Arrays.setAll(ids, computation::parameterId);
    parameters = ofAll(ids);
  }

  /** Whether an instruction only names arrays that are there already. */
  static boolean onlyNames(Opcode opcode) {
    return switch (opcode) {
      case TUPLE, GET_TUPLE_ELEMENT, BITCAST, OPT_BARRIER, ADD_DEPENDENCY, DOMAIN, ASYNC_UPDATE ->
          true;
      default -> false;
    };
  }

  int count() {
    return firsts[computation.size()];
  }

  int first(int id) {
    return firsts[id];
  }

  int end(int id) {
    return firsts[id + 1];
  }

  int[] of(int id) {
    return range(firsts[id], firsts[id + 1]);
  }

  int[] ofOperand(int id, int index) {
    return of(computation.operandId(id, index));
  }

  int[] ofOperands(int id) {
    return ofAll(computation.operandIds(id));
  }

  private int[] ofAll(int[] ids) {
    int count = 0;
    for (int id : ids) {
      count += end(id) - first(id);
    }
    int[] all = new int[count];
    count = 0;
    for (int id : ids) {
      for (int leaf = first(id); leaf < end(id); leaf++) {
        all[count++] = leaf;
      }
    }
    return all;
  }

  /** The arrays of every parameter, by the parameters' numbers. Not to be changed. */
  int[] ofParameters() {
    return parameters;
  }

  int[] ofRoot() {
    return of(computation.rootId());
  }

  int[] ofElement(int tupleId, int index) {
    var tuple = (TupleShape) computation.instruction(tupleId).shape();
    return range(
        first(tupleId) + tuple.firstLeaf(index), first(tupleId) + tuple.firstLeaf(index + 1));
  }

  /** The arrays that a start produces. */
  int[] producedBy(int startId) {
    Instruction start = computation.instruction(startId);
    return start.opcode() == Opcode.SEND
        ? new int[0]
        : ofElement(startId, AsyncOps.resultIndex(start));
  }

  /** The earlier array whose buffer this one is; -1 if there is none. */
  int source(int leaf) {
    return sources[leaf];
  }

  /** Whether an array, such as a token, takes no memory. */
  boolean isEmpty(int leaf) {
    return empty.get(leaf);
  }

  private void link(int id) {
    Instruction instruction = computation.instruction(id);
    switch (instruction.opcode()) {
      case TUPLE -> link(of(id), ofOperands(id));
      case GET_TUPLE_ELEMENT ->
          link(of(id), ofElement(computation.operandId(id, 0), Keys.INDEX.of(instruction)));
      case SEND -> link(ofElement(id, 0), ofOperand(id, 0));
      case COPY_START -> link(ofElement(id, 1), ofOperands(id));
      case ASYNC_START -> link(ofElement(id, 0), ofOperands(id));
      case ASYNC_DONE -> link(of(id), ofElement(computation.operandId(id, 0), 1));
      case COPY_DONE, RECV_DONE -> link(of(id), ofElement(computation.operandId(id, 0), 0));
      case COPY -> {
        if (instruction.shape() instanceof TupleShape
            && (AsyncOps.startOf(computation, id) >= 0
                || IntStream.of(of(id)).anyMatch(this::isEmpty))) {
          throw new Unprovable(instruction + " may copy work that is in flight");
        }
      }
      case ASYNC_UPDATE -> {
        if (instruction.operands().size() > 1 || of(id).length != ofOperand(id, 0).length) {
          throw new Unprovable(instruction + " binds arrays after its start");
        }
        link(of(id), ofOperand(id, 0));
      }
      default -> {
        if (onlyNames(instruction.opcode())) {
          link(of(id), ofOperand(id, 0));
        }
      }
    }
  }

  private void link(int[] leaves, int[] earlier) {
    for (int i = 0; i < Math.min(leaves.length, earlier.length); i++) {
      sources[leaves[i]] = earlier[i];
    }
  }

  private static int[] range(int from, int to) {
    int[] leaves = new int[to - from];
    for (int i = 0; i < leaves.length; i++) {
      leaves[i] = from + i;
    }
    return leaves;
  }
}
