package dev.dovetail.rewrite;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Units;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps a gathered weight for its next use, instead of gathering it again. So too with what is made
 * of weights by moving and converting. The most valuable for their size go first, while memory
 * lasts.
 *
 * <pre>
 * a = all-gather(slice(w, 3)); forward(a)        a = all-gather(slice(w, 3)); forward(a)
 * ...                                       =&gt;   ...
 * b = all-gather(slice(w, 3)); backward(b)       backward(a)
 * </pre>
 */
public final class KeepGathers implements Pass {
  private final Prices prices;
  private final Headroom headroom;

  public KeepGathers(Prices prices, Headroom headroom) {
    this.prices = prices;
    this.headroom = headroom;
  }

  @Override
  public Stream<Candidate> propose(Plan plan) {
    var editor = new ModuleEditor(plan.module());
    var changed = new HashSet<String>();
    int gathers = 0;
    int others = 0;
    long gatheredBytes = 0;
    for (Block block : plan.blocks()) {
      Computation computation = block.computation();
      List<Repeats.Repeat> chosen =
          new Repeats(plan.module(), block, new Worth(block, prices)).choose(headroom);
      for (Repeats.Repeat repeat : chosen) {
        Instruction again = computation.instruction(repeat.id());
        editor
            .edit(computation.name())
            .replaceWithExisting(again.name(), computation.instruction(repeat.earlierId()).name());
        changed.add(computation.name());
        gathers += repeat.gatheredBytes() > 0 ? 1 : 0;
        others += repeat.gatheredBytes() > 0 ? 0 : 1;
        gatheredBytes += repeat.gatheredBytes();
      }
      if (!chosen.isEmpty()) {
        editor.edit(computation.name()).removeDeadCode();
      }
    }
    return changed.isEmpty()
        ? Stream.empty()
        : Stream.of(
            new Candidate(
                UnusedPieces.dropped(plan.withModule(editor.result()), changed),
                "Used "
                    + (gathers == 0
                        ? ""
                        : Units.count(gathers, "gathered array")
                            + " ("
                            + Units.bytes(gatheredBytes)
                            + ")")
                    + (gathers > 0 && others > 0 ? " and " : "")
                    + (others == 0 ? "" : Units.count(others, "local array"))
                    + " again instead of making them anew."));
  }
}
