package dev.dovetail.plan.follow;

import static java.util.Objects.requireNonNull;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A plan, prepared once for following all its devices. */
final class Guide {
  /** What the devices are followed for. */
  enum Purpose {
    /** For what they communicate. */
    MATCHING,
    /** For all that they do. */
    TIMING,
    /** For whether their loops end, and as the module says. Nothing else is followed. */
    LOOPS
  }

  final Plan plan;

  final Purpose purpose;

  /** How long each branch takes, for {@link Purpose#TIMING}. */
  final ToDoubleFunction<Block> branchMicros;

  /** What followers find, for {@link Purpose#LOOPS}. */
  final LoopFaults loopFaults = new LoopFaults();

  final Context outermost = new Context(new CallPath(0), List.of());

  private final Map<Computation, Block> blocks = new HashMap<>();
  private final Map<Computation, Excerpt> excerpts = new HashMap<>();
  private final Map<Block, Launches> launches = new HashMap<>();
  private final BitSet involvingPeers = new BitSet();
  private final BitSet varying = new BitSet();
  private final BitSet steered = new BitSet();
  private final BitSet deciding = new BitSet();
  private final Map<Instruction, Fact> deciders = new HashMap<>();
  private final Set<Agreement> steering = new HashSet<>();
  private final Set<Instruction> outOfLockstep;
  private @Nullable Facts facts;
  private @Nullable Slice slice;

  /**
   * Prepares for a purpose.
   *
   * @param outOfLockstep the collectives whose results prove no agreement
   */
  private Guide(
      Plan plan,
      Purpose purpose,
      Marks marks,
      ToDoubleFunction<Block> branchMicros,
      Set<Instruction> outOfLockstep) {
    this.plan = plan;
    this.purpose = purpose;
    this.branchMicros = branchMicros;
    this.outOfLockstep = outOfLockstep;
    for (Block block : plan.allBlocks()) {
      int index = block.index();
      blocks.put(block.computation(), block);
      launches.put(block, new Launches(plan, block, marks, purpose));
      varying.set(index, launches(block).haveWindows());
      involvingPeers.set(index, launches(block).involvePeers());
      for (int id = 0; id < block.size(); id++) {
        Thunk thunk = block.thunk(id);
        for (Block callee : thunk.callees()) {
          Stream.of(involvingPeers, varying, steered, deciding)
              .filter(marked -> marked.get(callee.index()))
              .forEach(marked -> marked.set(index));
        }
        if (decides(block, id)) {
          deciding.set(index);
          if (isTimed()
              || isFollowed(thunk)
              || (purpose == Purpose.LOOPS && thunk instanceof Thunk.Loop)) {
            addDecider(block, id);
          }
        }
      }
    }
  }

  static Guide forMatching(Plan plan, Marks marks, Set<Instruction> outOfLockstep) {
    return new Guide(plan, Purpose.MATCHING, marks, _ -> 0, outOfLockstep);
  }

  static Guide forTiming(Plan plan, ToDoubleFunction<Block> branchMicros) {
    return new Guide(plan, Purpose.TIMING, Marks.AS_WRITTEN, branchMicros, Set.of());
  }

  static Guide forLoops(Plan plan) {
    return new Guide(plan, Purpose.LOOPS, Marks.AS_WRITTEN, _ -> 0, Set.of());
  }

  private boolean decides(Block block, int id) {
    if (!(block.thunk(id) instanceof Thunk.Loop loop)) {
      return block.thunk(id).instruction().opcode() == Opcode.CONDITIONAL;
    }
    return loop.tripCount().isEmpty()
        || (purpose == Purpose.LOOPS
            && loop.blocks().stream().anyMatch(Block::communicates)
            && !Loop.of(plan.module(), block.computation(), id)
                .countedTrips()
                .equals(loop.tripCount()));
  }

  /** A loop's trip count; empty if its condition is to decide. */
  OptionalLong trustedTrips(Thunk.Loop loop) {
    return deciders.containsKey(loop.instruction()) ? OptionalLong.empty() : loop.tripCount();
  }

  private void addDecider(Block block, int id) {
    facts = facts == null ? new Facts(plan, outOfLockstep) : facts;
    Instruction instruction = block.thunk(id).instruction();
    Fact decider = facts.decider(instruction);
    deciders.put(instruction, decider);
    if (decider.isStatic()) {
      slice = slice == null ? new Slice(plan.module()) : slice;
      slice.addDecider(block.computation(), id);
      steering.add(decider.agreement());
      varying.set(block.index());
      steered.set(block.index());
    }
  }

  /** The sets of devices that take the same way through the plan, although their ids differ. */
  Agreement sameWay() {
    return steering.stream()
        .reduce(Agreement::and)
        .orElseGet(() -> Agreement.by(plan.grid().deviceCount(), _ -> 0));
  }

  boolean isTimed() {
    return purpose == Purpose.TIMING;
  }

  /** Whether what a thunk's callees do goes into the itinerary. */
  boolean isFollowed(Thunk thunk) {
    return thunk.callees().stream()
            .anyMatch(callee -> involvingPeers.get(callee.index()) || isSteered(callee))
        || decider(thunk.instruction()).filter(Fact::isStatic).isPresent();
  }

  /** Whether one execution of a block can differ from the next. */
  boolean varies(Block block) {
    return varying.get(block.index());
  }

  /** Whether a block varies with the values that it is given, and not only by its windows. */
  boolean isSteered(Block block) {
    return steered.get(block.index());
  }

  /** Whether a block reaches a conditional, or a loop with no known trip count. */
  boolean decides(Block block) {
    return deciding.get(block.index());
  }

  Optional<Fact> decider(Instruction controlFlow) {
    return Optional.ofNullable(deciders.get(controlFlow));
  }

  /** Whether a loop or a conditional must be guessed, even on a device that could evaluate it. */
  boolean dependsOnData(Instruction controlFlow) {
    Fact decider = deciders.get(controlFlow);
    return decider != null && !decider.isStatic();
  }

  @Nullable Block block(Computation computation) {
    return blocks.get(computation);
  }

  Launches launches(Block block) {
    return requireNonNull(launches.get(block));
  }

  Excerpt excerpt(Computation computation) {
    Block block = blocks.get(computation);
    return excerpts.computeIfAbsent(
        computation,
        _ ->
            new Excerpt(
                plan.module(),
                computation,
                slice == null ? new BitSet() : slice.of(computation),
                id ->
                    block != null
                        && !block.thunk(id).callees().isEmpty()
                        && isFollowed(block.thunk(id)),
                id ->
                    block != null
                        && (!launches(block).at(id).isEmpty()
                            || (isTimed() && !block.thunk(id).blocks().isEmpty()))));
  }
}
