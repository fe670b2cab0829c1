package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Levels;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The arrays that a block makes more than once, and which of them to keep in between. */
final class Repeats {
  private final Computation computation;
  private final Block block;
  private final Worth worth;
  private final int[] lastUses;

  /** How many live instructions take each one. */
  private final int[] takerCounts;

  private final List<Repeat> found = new ArrayList<>();

  /**
   * An array that an earlier one can stand for.
   *
   * @param gatheredBytes what a gather would bring for it
   */
  record Repeat(int id, int earlierId, long bytes, double worthMicros, long gatheredBytes) {}

  Repeats(HloModule module, Block block, Worth worth) {
    this.block = block;
    this.worth = worth;
    computation = block.computation();
    lastUses = lastUses(computation);
    takerCounts = new int[computation.size()];
    for (int id = 0; id < computation.size(); id++) {
      for (int operand : computation.operandIds(id)) {
        takerCounts[operand]++;
      }
    }
    var numbers = new ValueNumbers(module, computation);
    var use = new BufferUse(module, computation);
    var latest = new HashMap<List<Object>, Integer>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      if (numbers.of(id) == ValueNumbers.NONE || workId(id) < 0) {
        continue;
      }
      List<Object> value = List.of(numbers.of(id), instruction.shape());
      Integer earlier = latest.get(value);
      if (earlier != null
          && workId(earlier) != workId(id)
          && use.isOnlyRead(id)
          && use.suitsReadersOf(earlier, id)
          && id != computation.rootId()) {
        found.add(repeat(id, earlier));
      }
      if (use.lasts(id)) {
        latest.put(value, id);
      }
    }
  }

  /** The last instruction that needs each one's buffer. */
  static int[] lastUses(Computation computation) {
    int[] last = Permutations.identity(computation.size());
    for (int id = computation.size() - 1; id >= 0; id--) {
      Instruction user = computation.instruction(id);
      int until = Forwarding.of(user).keepsBuffer() || user.opcode().isStart() ? last[id] : id;
      for (int operand : computation.operandIds(id)) {
        last[operand] = Math.max(last[operand], until);
      }
    }
    return last;
  }

  /** The kernel, the collective or the start that makes an instruction's array; else -1. */
  private int workId(int id) {
    Instruction instruction = computation.instruction(id);
    int maker =
        instruction.opcode() == Opcode.GET_TUPLE_ELEMENT ? computation.operandId(id, 0) : id;
    int work = block.thunk(maker) instanceof Thunk.Done done ? done.startId() : maker;
    return instruction.shape() instanceof ArrayShape
            && work >= 0
            && Prices.takesTime(block.thunk(work))
        ? work
        : -1;
  }

  private Repeat repeat(int id, int earlierId) {
    int work = workId(id);
    long bytes = computation.instruction(id).shape().byteSize();
    Instruction maker = computation.instruction(work);
    long allBytes =
        (maker.opcode().isStart() ? AsyncOps.resultShape(maker) : maker.shape()).byteSize();
    return new Repeat(
        id,
        earlierId,
        bytes,
        worth.micros(work) * (double) bytes / (double) Math.max(1, allBytes),
        block.thunk(work).communications().isEmpty() ? 0 : bytes);
  }

  /** Those that fit, in the order of their ids. Of equal ones, the nearest in time go first. */
  List<Repeat> choose(Headroom headroom) {
    if (found.isEmpty()) {
      return found;
    }
    Levels spare = headroom.of(block);
    var chosen = new TreeMap<Integer, Repeat>();
    var needless = new BitSet();
    found.sort(
        Comparator.comparingDouble((Repeat repeat) ->
                (float) (-repeat.worthMicros / (double) Math.max(1, repeat.bytes)))
            .thenComparingInt(repeat -> repeat.id - repeat.earlierId));
    for (Repeat repeat : found) {
      int from = lastUses[repeat.earlierId] + 1;
      if (needless.get(repeat.id)) {
        chosen.put(repeat.id, repeat);
      } else if (spare.least(from, repeat.id) >= repeat.bytes) {
        spare.add(from, repeat.id, -repeat.bytes);
        chosen.put(repeat.id, repeat);
        release(repeat.id, chosen, needless, spare);
      }
    }
    return List.copyOf(chosen.values());
  }

  /** What only a dropped instruction took need be neither made nor kept. */
  private void release(int droppedId, Map<Integer, Repeat> chosen, BitSet needless, Levels spare) {
    var unread = new IntList();
    unread.add(droppedId);
    while (!unread.isEmpty()) {
      for (int operand : computation.operandIds(unread.removeLast())) {
        if (--takerCounts[operand] == 0) {
          needless.set(operand);
          Repeat kept = chosen.get(operand);
          if (kept == null) {
            unread.add(operand);
          } else {
            spare.add(lastUses[kept.earlierId] + 1, kept.id, kept.bytes);
          }
        }
      }
    }
  }
}
