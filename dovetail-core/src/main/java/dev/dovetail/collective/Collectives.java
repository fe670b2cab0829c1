package dev.dovetail.collective;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.hlo.view.OpNames;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Tells collectives from other instructions, whether plain, async or fused. */
public final class Collectives {
  /** The target of a custom call that does nothing and may stand in for a collective. */
  public static final String NO_OP_TARGET = LibraryCall.ALLOCATE_TARGET;

  /** The target of a custom call that does nothing but return a token. */
  public static final String NO_OP_TOKEN_TARGET = LibraryCall.TOKEN_TARGET;

  /** The frontend attribute that asks for a stream. */
  public static final String STREAM_ATTRIBUTE = Frontend.COLLECTIVE_STREAM.key();

  /** The value of {@link #STREAM_ATTRIBUTE} that asks for point-to-point stream 0. */
  public static final String POINT_TO_POINT_STREAM = "p2p";

  private Collectives() {}

  /**
   * The plain operation behind a start or a done, which holds its groups and its channel. Any other
   * instruction is its own operation.
   */
  public static Instruction operation(
      HloModule module, Computation computation, Instruction instruction) {
    boolean follows = instruction.opcode().isDone() || instruction.opcode() == Opcode.ASYNC_UPDATE;
    int start = follows ? AsyncOps.startOf(computation, computation.idOf(instruction.name())) : -1;
    return AsyncOps.work(module, start < 0 ? instruction : computation.instruction(start));
  }

  /** Whether an instruction is a collective or a device send or receive, or a part of one. */
  public static boolean isNonFusionCollective(
      HloModule module, Computation computation, Instruction instruction) {
    return communicates(operation(module, computation, instruction));
  }

  /** As {@link #isNonFusionCollective}, or a fusion that holds a collective. */
  public static boolean isCollective(
      HloModule module, Computation computation, Instruction instruction) {
    return !within(module, operation(module, computation, instruction)).isEmpty();
  }

  /** Whether an instruction is the start or the done of a collective, a send or a receive. */
  public static boolean isAsyncCollective(
      HloModule module, Computation computation, Instruction instruction) {
    return (instruction.opcode().isStart() || instruction.opcode().isDone())
        && isCollective(module, computation, instruction);
  }

  /** Whether an instruction is itself a collective: no start, no done and no fusion. */
  public static boolean isPlain(Instruction instruction) {
    return communicates(instruction)
        && !instruction.opcode().isStart()
        && !instruction.opcode().isDone();
  }

  /**
   * Whether XLA may put the arrays of an instruction, or of what it starts, in memory that it
   * registers with NCCL. Flags that the module does not show decide that. Arguments, results and
   * constants lie elsewhere, so XLA has then put copies in between.
   */
  public static boolean mayRegisterBuffers(HloModule module, Instruction instruction) {
    Instruction work = AsyncOps.work(module, instruction);
    return isPlain(work)
        || Frontend.OPERAND_MEMORY_SPACES.isIn(work)
        || Frontend.RESULT_MEMORY_SPACES.isIn(work);
  }

  /** Whether XLA made a collective plain after scheduling, because it overlapped nothing. */
  public static boolean wasAsync(Instruction instruction) {
    return isPlain(instruction)
        && (BackendConfig.isSync(instruction)
            || !OpNames.whenScheduled(instruction).equals(instruction.name()));
  }

  /** The collective with a channel id that an instruction is, starts or holds as a fusion. */
  public static Optional<Instruction> withChannelId(HloModule module, Instruction instruction) {
    return within(module, instruction).stream()
        .filter(collective -> channelId(collective).isPresent())
        .findFirst();
  }

  /**
   * The plain collectives, sends and receives that an instruction performs: itself, what it starts,
   * or what it holds as a fusion or an async call.
   */
  public static List<Instruction> within(HloModule module, Instruction instruction) {
    Instruction work = AsyncOps.work(module, instruction);
    if (communicates(work)) {
      return work.opcode().isDone() ? List.of() : List.of(work);
    }
    boolean customFusion =
        work.opcode() == Opcode.FUSION && Keys.FUSION_KIND.of(work) == FusionKind.CUSTOM;
    if (!AsyncOps.isWrapped(instruction) && !customFusion) {
      return List.of();
    }
    var found = new ArrayList<Instruction>();
    var seen = new HashSet<>(instruction.calledComputations());
    var unread = new ArrayDeque<>(instruction.calledComputations());
    while (!unread.isEmpty()) {
      for (Instruction inner : module.computation(unread.remove()).instructions()) {
        if (communicates(inner) && !inner.opcode().isDone()) {
          found.add(inner);
        }
        inner.calledComputations().stream().filter(seen::add).forEach(unread::add);
      }
    }
    return List.copyOf(found);
  }

  /** An instruction's {@code channel_id}. */
  public static OptionalLong channelId(Instruction instruction) {
    return Keys.CHANNEL_ID
        .written(instruction)
        .map(id -> OptionalLong.of(id.asLong()))
        .orElse(OptionalLong.empty());
  }

  private static boolean communicates(Instruction plain) {
    return switch (plain.opcode()) {
      case ALL_GATHER,
          ALL_REDUCE,
          ALL_TO_ALL,
          RAGGED_ALL_TO_ALL,
          REDUCE_SCATTER,
          COLLECTIVE_BROADCAST,
          COLLECTIVE_PERMUTE ->
          true;
      case SEND, SEND_DONE, RECV, RECV_DONE -> !Keys.IS_HOST_TRANSFER.of(plain);
      default -> false;
    };
  }
}
