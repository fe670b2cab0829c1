package dev.dovetail.rewrite;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.Set;

/** Takes the arrays that nothing reads any more out of collectives on several. */
final class UnusedPieces {
  private UnusedPieces() {}

  static HloModule dropped(Plan plan, Set<String> computations) {
    var editor = new ModuleEditor(plan.module());
    for (Block block : plan.blocks()) {
      if (!computations.contains(block.computation().name())) {
        continue;
      }
      var regrouping = new Regrouping(editor, block.computation());
      for (CollectiveSite site : CollectiveSite.in(plan.module(), block)) {
        if (site.result().shape() instanceof TupleShape && regrouping.isTakenApart(site)) {
          List<Regrouping.Piece> all = Regrouping.Piece.of(site);
          List<Regrouping.Piece> used =
              all.stream().filter(piece -> !regrouping.takers(piece).isEmpty()).toList();
          if (!used.isEmpty() && used.size() < all.size()) {
            regrouping.replace(List.of(site), List.of(used));
          }
        }
      }
      regrouping.finish();
    }
    return editor.result();
  }
}
