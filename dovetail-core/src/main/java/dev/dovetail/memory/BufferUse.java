package dev.dovetail.memory;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * What one computation does to the buffer of each of its arrays. A pass asks this before it lets
 * one array stand for another. It looks at that computation alone, so it is quick. It takes updates
 * to be in place even where XLA has yet to insert copies, as an async all-reduce always is.
 */
public final class BufferUse {
  private final HloModule module;
  private final Computation computation;

  private final int[] firsts;

  /** For each array of each result, the one that it merely names; itself where it is made. */
  private final int[] origins;

  /** For each array that is made, the first that had its buffer. */
  private final int[] buffers;

  private final int[] readerCounts;
  private final BitSet overwritten = new BitSet();
  private final BitSet returned = new BitSet();

  /** The buffers that come from the caller, or are constants. */
  private final BitSet borrowed = new BitSet();

  /** Those of them that are to hold a result. */
  private final BitSet claimed = new BitSet();

  /** The buffers that go to the caller, a loop or a branch. */
  private final BitSet handedOn = new BitSet();

  /** The buffers that XLA may register with NCCL. */
  private final BitSet registered = new BitSet();

  public BufferUse(HloModule module, Computation computation) {
    this.module = module;
    this.computation = computation;

    firsts = new int[computation.size() + 1];
    for (int id = 0; id < computation.size(); id++) {
      firsts[id + 1] = firsts[id] + computation.instruction(id).shape().leafCount();
    }
    origins = Permutations.identity(firsts[computation.size()]);
    buffers = origins.clone();
    readerCounts = new int[origins.length];
    for (int id = 0; id < computation.size(); id++) {
      visit(id);
    }
    arrays(computation.rootId())
        .forEach(array -> {
          returned.set(array);
          handedOn.set(buffers[array]);
        });
    claimParameters();
  }

  /** Whether an instruction's arrays keep their values to the end of the computation. */
  public boolean lasts(int id) {
    return arrays(id)
        .allMatch(array ->
            !overwritten.get(array) && (returned.get(array) || !claimed.get(buffers[array])));
  }

  /** Whether they are only read, so that any buffer with their values would do. */
  public boolean isOnlyRead(int id) {
    return arrays(id).allMatch(array -> !overwritten.get(array) && !handedOn.get(buffers[array]));
  }

  /** Whether no other computation has their buffers, and none is a constant. */
  public boolean isPrivate(int id) {
    return arrays(id)
        .allMatch(array -> !borrowed.get(buffers[array]) && !handedOn.get(buffers[array]));
  }

  /**
   * Whether the readers of one instruction's arrays may have another's buffers, as far as {@link
   * Collectives#mayRegisterBuffers} goes.
   */
  public boolean suitsReadersOf(int otherId, int id) {
    return isPrivate(otherId) || isRegistered(otherId) || !isRegistered(id);
  }

  private boolean isRegistered(int id) {
    return arrays(id).anyMatch(array -> registered.get(buffers[array]));
  }

  /** Whether the buffer of one of an instruction's arrays ends up in the computation's result. */
  public boolean isReturned(int id, int leaf) {
    int buffer = buffers[origins[firsts[id] + leaf]];
    return arrays(computation.rootId()).anyMatch(array -> buffers[array] == buffer);
  }

  /** Whether just one operand of one instruction reads each of them. */
  public boolean isReadOnce(int id) {
    return arrays(id).allMatch(array -> readerCounts[array] == 1);
  }

  private IntStream arrays(int id) {
    return Arrays.stream(origins, firsts[id], firsts[id + 1]);
  }

  private void visit(int id) {
    Instruction instruction = computation.instruction(id);
    if (Forwarding.of(instruction).keepsBuffer()) {
      for (int leaf = 0; leaf < firsts[id + 1] - firsts[id]; leaf++) {
        Forwarding.Leaf source = Forwarding.source(computation, new Forwarding.Leaf(id, leaf));
        origins[firsts[id] + leaf] = origins[firsts[source.id()] + source.leaf()];
      }
      return;
    }
    int issueId =
        instruction.opcode() == Opcode.ASYNC_DONE ? AsyncOps.startOf(computation, id) : id;
    boolean registers =
        issueId >= 0 && Collectives.mayRegisterBuffers(module, computation.instruction(issueId));
    registered.set(firsts[id], firsts[id + 1], registers);
    for (int operand : computation.operandIds(id)) {
      for (int array = firsts[operand]; array < firsts[operand + 1]; array++) {
        readerCounts[origins[array]]++;
        if (registers) {
          registered.set(buffers[origins[array]]);
        }
      }
    }
    if (instruction.opcode() == Opcode.PARAMETER || instruction.opcode() == Opcode.CONSTANT) {
      borrowed.set(firsts[id], firsts[id + 1]);
    } else if (instruction.opcode() == Opcode.WHILE) {
      visitLoop(id);
    } else if (instruction.opcode().isControlFlow()
        || AsyncOps.program(module, instruction).isPresent()) {
      // Nothing is assumed of what these do with their operands, nor where their results lie.
      for (int operand : computation.operandIds(id)) {
        arrays(operand).forEach(overwritten::set);
        arrays(operand).forEach(array -> handedOn.set(buffers[array]));
      }
      borrowed.set(firsts[id], firsts[id + 1]);
      claimed.set(firsts[id], firsts[id + 1]);
    } else if (instruction.opcode() == Opcode.ASYNC_DONE) {
      if (issueId >= 0) {
        overwrite(issueId, id);
      }
    } else if (!instruction.opcode().isStart()) {
      overwrite(id, id);
    }
  }

  private void overwrite(int writerId, int resultId) {
    int operandCount = computation.instruction(writerId).operands().size();
    for (Alias alias : InPlace.of(module, computation, writerId)) {
      if (alias.input() < operandCount) {
        int old =
            origins[firsts[computation.operandId(writerId, alias.input())] + alias.inputLeaf()];
        overwritten.set(old);
        buffers[firsts[resultId] + alias.resultLeaf()] = buffers[old];
      }
    }
  }

  private void visitLoop(int id) {
    Computation body = module.callees(computation.instruction(id)).getLast();
    for (int leaf = 0; leaf < firsts[id + 1] - firsts[id]; leaf++) {
      int initial = origins[firsts[computation.operandId(id, 0)] + leaf];
      handedOn.set(buffers[initial]);
      if (staysInItsBuffer(body, leaf)) {
        origins[firsts[id] + leaf] = initial;
      } else {
        overwritten.set(initial);
        buffers[firsts[id] + leaf] = buffers[initial];
      }
    }
  }

  private void claimParameters() {
    if (computation.equals(module.entry())) {
      for (Alias donation : Alias.donations(module)) {
        claimed.set(firsts[computation.parameterId(donation.input())] + donation.inputLeaf());
      }
      return;
    }
    for (int number = 0; number < computation.parameterCount(); number++) {
      int id = computation.parameterId(number);
      claimed.set(firsts[id], firsts[id + 1]);
    }
  }

  private static boolean staysInItsBuffer(Computation body, int leaf) {
    Forwarding.Leaf at = Forwarding.maker(body, new Forwarding.Leaf(body.rootId(), leaf));
    return at.id() == body.parameterId(0) && at.leaf() == leaf;
  }
}
