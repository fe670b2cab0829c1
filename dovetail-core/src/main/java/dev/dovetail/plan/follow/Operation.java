package dev.dovetail.plan.follow;

import dev.dovetail.collective.ReductionKind;
import dev.dovetail.collective.TransferConfig;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One piece of queued work in a plan: a collective, a send, a receive, a copy or async compute. */
public final class Operation {
  private final Plan plan;
  private final Block block;
  private final int id;
  private final Optional<Communication> communication;
  private final Optional<TransferConfig> config;
  private final long[] windowEdges;
  private @Nullable String signature;

  Operation(Plan plan, Block block, int id, Optional<Communication> communication) {
    this.plan = plan;
    this.block = block;
    this.id = id;
    this.communication = communication;
    config =
        communication
            .filter(Communication::isSendOrReceive)
            .map(one -> TransferConfig.of(one.operation()));
    if (config.isPresent()
        && !Frontend.SEND_RECV_PAIRS.isIn(communication.orElseThrow().operation())) {
      throw new InvalidInputException(
          instruction().position(),
          instruction() + " needs the frontend attribute " + Frontend.SEND_RECV_PAIRS.key());
    }
    windowEdges = config.isPresent() ? edges(config.get()) : new long[0];
  }

  private static long[] edges(TransferConfig config) {
    return config.bounds().stream()
        .flatMapToLong(bounds ->
            LongStream.of(0, bounds.first(), Math.min(bounds.last(), Long.MAX_VALUE - 1) + 1))
        .distinct()
        .sorted()
        .toArray();
  }

  /**
   * What the thunk at an id communicates. An async call leaves that to the thunks of its program.
   */
  public static List<Operation> of(Plan plan, Block block, int id) {
    Thunk thunk = block.thunk(id);
    return !thunk.communications().isEmpty() && thunk.callees().isEmpty()
        ? thunk.communications().stream()
            .map(one -> new Operation(plan, block, id, Optional.of(one)))
            .toList()
        : List.of();
  }

  public Block block() {
    return block;
  }

  public int id() {
    return id;
  }

  public Plan plan() {
    return plan;
  }

  public Instruction instruction() {
    return block.thunk(id).instruction();
  }

  public Optional<Communication> communication() {
    return communication;
  }

  /** What its peers must do at the same position. */
  public String signature() {
    if (signature == null) {
      signature = communication.map(this::describe).orElse("");
    }
    return signature;
  }

  boolean hasSignatureOf(Operation other) {
    return equals(other) || signature().equals(other.signature());
  }

  private String describe(Communication one) {
    return (one.isSendOrReceive()
            ? "a transfer"
            : one.operation().opcodeText() + callee(one.operation()))
        + (one.isRagged() ? "" : " of " + one.bytes() + " bytes" + parts(one));
  }

  boolean hasWindows() {
    return windowEdges.length > 0;
  }

  /** The first execution on which the same pairs transfer as on this one. */
  long representative(long execution) {
    return windowEdges[edgeBefore(execution)];
  }

  /** The next execution on which other pairs may transfer than on this one. */
  long nextChange(long execution) {
    int next = edgeBefore(execution) + 1;
    return next < windowEdges.length ? windowEdges[next] : Long.MAX_VALUE;
  }

  private int edgeBefore(long execution) {
    int found = Arrays.binarySearch(windowEdges, execution);
    return found >= 0 ? found : -found - 2;
  }

  /** Whether a flattened pair transfers on an execution, which is -1 if it cannot be counted. */
  boolean transfers(int pairIndex, long execution) {
    return config.isEmpty()
        || config.get().pairs().isEmpty()
        || (execution < 0 && hasWindows())
        || config.get().transfers(pairIndex % config.get().pairs().size(), execution);
  }

  /** The bounds of a flattened pair, as text. */
  String window(int pairIndex) {
    return hasWindows()
        ? config
            .orElseThrow()
            .bounds()
            .get(pairIndex % config.orElseThrow().pairs().size())
            .toString()
        : "";
  }

  /** Several arrays are exchanged one by one, and a reduction must know their types. */
  private static String parts(Communication one) {
    List<ArrayShape> arrays =
        (one.isSendOrReceive() ? AsyncOps.resultShape(one.operation()) : one.operation().shape())
            .leaves();
    boolean reduces = one.opcode() == Opcode.ALL_REDUCE || one.opcode() == Opcode.REDUCE_SCATTER;
    return arrays.size() < 2 && !reduces
        ? ""
        : arrays.stream()
            .map(array ->
                reduces
                    ? array.type().text() + "[" + array.elementCount() + "]"
                    : String.valueOf(array.byteSize()))
            .collect(Collectors.joining(", ", " (", ")"));
  }

  private String callee(Instruction collective) {
    if (collective.opcode() == Opcode.CUSTOM_CALL) {
      return " (" + collective.customCallTarget() + ")";
    }
    return plan.module().callees(collective).stream()
        .findFirst()
        .flatMap(ReductionKind::match)
        .map(kind -> " (" + kind.text() + ")")
        .orElse("");
  }
}
