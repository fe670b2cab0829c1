package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes out the loops that communicate, so that one iteration's collectives can hide behind the
 * kernels of another.
 *
 * <pre>
 * 5 times { b(i) }   =&gt;   b(0); b(1); b(2); b(3); b(4)
 *                    or   b(0); 2 times { b(i); b(i + 1) }      where the budget is too small
 * </pre>
 *
 * Inner loops go first. The iterations left over come ahead of the loop, whose condition then holds
 * as it is.
 */
public final class Unroll implements Pass {
  private final long budgetInstructions;
  private final Excerpt excerpt;

  /** A loop, with the number of its iterations and of its instructions. */
  private record Site(Block caller, Thunk.Loop thunk, long trips, long bodySize) {

    /** The most iterations a trip, if these and those left over may come to so many copies. */
    long factor(long copies) {
      long factor = Math.min(trips, copies);
      while (factor > 1 && factor + trips % factor > copies) {
        factor--;
      }
      return factor;
    }

    long growth(long copies) {
      long factor = factor(copies);
      return factor == 0 ? 0 : (factor + trips % factor - 1) * bodySize;
    }
  }

  /** Loops grow until the module has so many instructions, those within each kernel included. */
  public Unroll(long budgetInstructions) {
    this(budgetInstructions, Excerpt.WHOLE);
  }

  /** Writes out an excerpt of each loop, and leaves out its other iterations. */
  public Unroll(Excerpt excerpt) {
    this(Long.MAX_VALUE, excerpt);
  }

  private Unroll(long budgetInstructions, Excerpt excerpt) {
    this.budgetInstructions = budgetInstructions;
    this.excerpt = excerpt;
  }

  /** The loops that communicate and may be written out. */
  public static List<Thunk.Loop> unrollable(Plan plan) {
    return unrollableSites(plan).stream().map(Site::thunk).toList();
  }

  /** The instructions of a block's own that the budget counts. */
  public static long size(Plan plan, Block block) {
    return size(plan.module(), block.computation())
        - block.thunks().stream()
            .flatMap(thunk -> thunk.blocks().stream())
            .mapToLong(callee -> size(plan.module(), callee.computation()))
            .sum();
  }

  /** The loops that communicate and have to stay as they are, each with the reason. */
  public static List<Candidate.Remark> obstacles(Plan plan) {
    var unrollable = new Unrollable(plan.module());
    return loops(plan)
        .flatMap(site ->
            unrollable.obstacle(view(plan, site)).stream()
                .map(why -> new Candidate.Remark(site.thunk.instruction().name(), false, why)))
        .toList();
  }

  @Override
  public Stream<Candidate> propose(Plan given) {
    Plan plan = given;
    var done = new ArrayList<String>();
    var changed = new HashSet<String>();
    for (boolean goesOn = true; goesOn; ) {
      List<Site> sites = innermost(plan);
      long copies =
          mostCopies(sites, budgetInstructions - size(plan.module(), plan.module().entry()));
      var editor = new ModuleEditor(plan.module());
      var copier = new BodyCopier(editor);
      int earlier = done.size();
      for (Site site : sites) {
        long factor = site.factor(copies);
        if (factor == site.trips || factor > 1) {
          changed.addAll(unroll(view(plan, site), site, factor, editor, copier));
          done.add(
              site.thunk.instruction()
                  + (factor == site.trips ? " fully" : " by " + factor)
                  + " ("
                  + Units.count(site.trips, "trip")
                  + ")");
        }
      }
      goesOn = done.size() > earlier && sites.stream().allMatch(site -> site.trips <= copies);
      plan = done.size() > earlier ? plan.withModule(editor.result()) : plan;
    }
    return done.isEmpty()
        ? Stream.empty()
        : Stream.of(
            new Candidate(
                Tidying.of(plan.module(), changed), "Unrolled " + Units.some(done) + "."));
  }

  private static Stream<Site> loops(Plan plan) {
    return plan.blocks().stream()
        .flatMap(block ->
            block.thunks().stream()
                .flatMap(thunk ->
                    thunk instanceof Thunk.Loop loop && loop.body().communicates()
                        ? Stream.of(
                            new Site(
                                block,
                                loop,
                                loop.tripCount().orElse(1),
                                size(plan.module(), loop.body().computation())))
                        : Stream.empty()));
  }

  private static Loop view(Plan plan, Site site) {
    Computation caller = site.caller.computation();
    return Loop.of(plan.module(), caller, caller.idOf(site.thunk.instruction().name()));
  }

  private static List<Site> unrollableSites(Plan plan) {
    var unrollable = new Unrollable(plan.module());
    return loops(plan).filter(site -> unrollable.obstacle(view(plan, site)).isEmpty()).toList();
  }

  /** The loops that may be unrolled and hold no other such. */
  private static List<Site> innermost(Plan plan) {
    List<Site> all = unrollableSites(plan);
    Set<Block> holders =
        all.stream().map(Site::caller).collect(Collectors.toCollection(HashSet::new));
    for (Block block : plan.blocks()) {
      if (block.thunks().stream()
          .flatMap(thunk -> thunk.blocks().stream())
          .anyMatch(holders::contains)) {
        holders.add(block);
      }
    }
    return all.stream().filter(site -> !holders.contains(site.thunk.body())).toList();
  }

  /** The most copies that each loop's body may have, if all together may grow by so much. */
  private static long mostCopies(List<Site> sites, long room) {
    long copies = sites.stream().mapToLong(Site::trips).max().orElse(1);
    while (copies > 1 && growth(sites, copies) > room) {
      copies--;
    }
    return copies;
  }

  private static long growth(List<Site> sites, long copies) {
    return sites.stream().mapToLong(site -> site.growth(copies)).sum();
  }

  /** The elements of tuples mostly go when a loop does, so they do not count. */
  private static long size(HloModule module, Computation computation) {
    long size = 0;
    for (Instruction instruction : computation.instructions()) {
      size += instruction.opcode() == Opcode.GET_TUPLE_ELEMENT ? 0 : 1;
      if (instruction.opcode().isControlFlow() || Keys.CALLS.isIn(instruction)) {
        size +=
            module.callees(instruction).stream().mapToLong(callee -> size(module, callee)).sum();
      }
    }
    return size;
  }

  /** Returns the computations that now hold copies. */
  private List<String> unroll(
      Loop view, Site site, long factor, ModuleEditor editor, BodyCopier copier) {
    String host = site.caller.computation().name();
    ComputationEditor caller = editor.edit(host);
    Instruction loop = caller.get(site.thunk.instruction().name());
    Computation body = site.thunk.body().computation();
    long peeled = factor == site.trips ? site.trips : site.trips % factor;
    var ahead = new ArrayList<Instruction>();
    long skipped = excerpt.skippedAtEachEnd(site.trips);
    String state =
        Excerpt.appendStateAfter(view, skipped, loop.operands().getFirst(), editor, ahead);
    for (long iteration = skipped; iteration < peeled - skipped; iteration++) {
      state = copier.append(body, new Trip.Single(iteration), state, ahead);
      if (iteration == skipped && !loop.controlPredecessors().isEmpty()) {
        ahead.replaceAll(each ->
            Effects.isFree(each) ? each : ControlEdges.after(each, loop.controlPredecessors()));
      }
    }
    caller.insertBefore(loop.name(), ahead);
    if (factor == site.trips) {
      caller.replaceWithExisting(loop.name(), state);
      return List.of(host);
    }
    Instruction parameter = body.instruction(body.parameterId(0));
    var longer = new ArrayList<>(List.of(parameter.withName(editor.freshName(parameter.name()))));
    String next = longer.getFirst().name();
    for (long turn = 0; turn < factor; turn++) {
      next = copier.append(body, new Trip.Strided(peeled + turn, factor), next, longer);
    }
    String longerBody = editor.addLike(body, longer, next);
    caller.update(
        Keys.BODY
            .set(LoopAnnotations.inStrides(loop, peeled, factor), longerBody)
            .withOperands(List.of(state)));
    return List.of(host, longerBody);
  }
}
