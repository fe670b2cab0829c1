package dev.dovetail.rewrite;

import dev.dovetail.analysis.DeepEffects;
import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.edit.StateElement;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Levels;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Moves a collective whose result is the same on every iteration ahead of its loop. The most
 * valuable for their size go first, while memory lasts.
 *
 * <pre>
 * while { g = all-gather(w); use(g) }   =&gt;   g = all-gather(w); while { use(g) }
 * </pre>
 */
public final class HoistInvariants implements Pass {
  private final Prices prices;
  private final Headroom headroom;

  public HoistInvariants(Prices prices, Headroom headroom) {
    this.prices = prices;
    this.headroom = headroom;
  }

  @Override
  public Stream<Candidate> propose(Plan plan) {
    var editor = new ModuleEditor(plan.module());
    var edited = new HashSet<Block>();
    var done = new ArrayList<String>();
    for (Block caller : plan.blocks()) {
      for (int id = 0; id < caller.size(); id++) {
        // What has left an inner loop is not in the plan of the outer one's body.
        if (caller.thunk(id) instanceof Thunk.Loop thunk
            && thunk.body().communicates()
            && thunk.tripCount().orElse(Long.MAX_VALUE) > 1
            && thunk.instruction().shape() instanceof TupleShape
            && !edited.contains(thunk.body())) {
          var loop = Loop.of(plan.module(), caller.computation(), id);
          List<CollectiveSite> sites = choose(plan.module(), loop, thunk.body());
          if (!sites.isEmpty()) {
            hoist(editor, caller.computation().name(), loop, sites);
            edited.addAll(List.of(caller, thunk.body()));
            done.add(Units.count(sites.size(), "collective") + " out of " + thunk.instruction());
          }
        }
      }
    }
    return done.isEmpty()
        ? Stream.empty()
        : Stream.of(new Candidate(editor.result(), "Hoisted " + Units.some(done) + "."));
  }

  private List<CollectiveSite> choose(HloModule module, Loop loop, Block body) {
    BitSet invariant = invariants(module, loop);
    List<CollectiveSite> sites =
        CollectiveSite.in(module, body).stream()
            .filter(site -> invariant.get(site.resultId()))
            .toList();
    if (sites.isEmpty() || !Uses.hasOneCaller(module, loop.body())) {
      return List.of();
    }
    var use = new BufferUse(module, loop.body());
    int[] lastUses = Repeats.lastUses(loop.body());
    Levels spare = headroom.of(body);
    var chosen = new ArrayList<CollectiveSite>();
    ToDoubleFunction<CollectiveSite> microsPerByte =
        site ->
            prices.of(body, site.issueId()).micros()
                / (double) Math.max(1, site.result().shape().byteSize());
    for (CollectiveSite site :
        sites.stream().sorted(Comparator.comparingDouble(microsPerByte).reversed()).toList()) {
      long bytes = site.result().shape().byteSize();
      int after = lastUses[site.resultId()] + 1;
      if (use.isOnlyRead(site.resultId())
          && Math.min(spare.least(0, site.issueId()), spare.least(after, body.size())) >= bytes) {
        spare.add(0, site.issueId(), -bytes);
        spare.add(after, body.size(), -bytes);
        chosen.add(site);
      }
    }
    chosen.sort(Comparator.comparingInt(CollectiveSite::resultId));
    return chosen;
  }

  /** The instructions of a loop's body that give the same on every iteration. */
  private static BitSet invariants(HloModule module, Loop loop) {
    Computation body = loop.body();
    var effects = new DeepEffects(module);
    var unrollable = new Unrollable(module);
    var invariant = new BitSet();
    for (int id = 0; id < body.size(); id++) {
      Instruction instruction = body.instruction(id);
      if (isOfState(body, id)) {
        LeafRange leaves = Forwarding.element(body, id);
        invariant.set(
            id,
            IntStream.range(0, leaves.count()).allMatch(i -> loop.isInvariant(leaves.first() + i)));
      } else {
        LibraryCall call = LibraryCall.of(instruction);
        invariant.set(
            id,
            IntStream.of(body.operandIds(id)).allMatch(invariant::get)
                && instruction.opcode() != Opcode.PARAMETER
                && !instruction.opcode().isControlFlow()
                && unrollable.obstacle(instruction).isEmpty()
                && effects.of(instruction) == DeepEffects.Kind.NONE
                && (call == LibraryCall.NONE || call.isRepeatable()));
      }
    }
    return invariant;
  }

  private static boolean isOfState(Computation body, int id) {
    return body.instruction(id).opcode() == Opcode.GET_TUPLE_ELEMENT
        && body.operandId(id, 0) == body.parameterId(0);
  }

  /** The results travel together, as one more element of the state. */
  private static void hoist(
      ModuleEditor editor, String host, Loop loop, List<CollectiveSite> sites) {
    ComputationEditor caller = editor.edit(host);
    String name = loop.instruction().name();
    Computation body = loop.body();
    List<String> results = sites.stream().map(site -> site.result().name()).toList();
    var ahead = new ArrayList<Instruction>();
    List<String> copies =
        new BodyCopier(editor)
            .appendNeeds(body, results, caller.get(name).operands().getFirst(), ahead);
    var shape = new TupleShape(sites.stream().map(site -> site.result().shape()).toList());
    Instruction all =
        Instruction.of(editor.freshName("hoisted"), shape, Opcode.TUPLE).withOperands(copies);
    ahead.add(all);
    caller.insertBefore(name, ahead);
    StateElement kept = editor.extendState(host, name, all.name());
    for (int index = 0; index < results.size(); index++) {
      Instruction element = Kernels.element(editor, kept.body().get(kept.inBody()), index);
      kept.body().insertAfter(kept.inBody(), List.of(element));
      kept.body().replaceWithExisting(results.get(index), element.name());
    }
    kept.body().removeDeadCode();
  }
}
