package dev.dovetail.optimize;

import dev.dovetail.gate.Gate;
import dev.dovetail.gate.Judgement;
import dev.dovetail.model.CostSettings;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Optimization;
import dev.dovetail.result.Rewrite;
import dev.dovetail.result.Schedule;
import dev.dovetail.rewrite.Candidate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

public final class Rewriting {
  private Rewriting() {}

  public static Optimization of(
      Plan plan,
      CostSettings costs,
      SearchSettings settings,
      RewriteSettings wanted,
      List<String> notes) {
    Schedule base = Reordering.of(plan, costs, settings, notes);
    var gate = new Gate(plan);
    Plan current = plan.withModule(base.module());
    var rewrites = new ArrayList<Rewrite>();
    var all = new ArrayList<>(base.notes());
    int refused = 0;
    for (RewriteKind kind : RewriteKind.values()) {
      if (wanted.exact() && kind.reassociates()) {
        continue;
      }
      Optional<Candidate> candidate =
          kind.pass(Assessment.of(current, costs), wanted.forced()).propose(current).findFirst();
      if (candidate.isPresent()) {
        switch (gate.judge(candidate.get().module(), Gate.Limits.NONE)) {
          case Judgement.Accepted accepted -> {
            current = accepted.plan();
            rewrites.add(new Rewrite(kind.word, candidate.get().summary(), 0, kind.reassociates()));
          }
          case Judgement.Refused refusal -> {
            refused++;
            all.add(kind.word + " was refused, as " + refusal.reason());
          }
        }
      }
    }
    Schedule last = Reordering.of(current, costs, settings, List.of());
    return new Optimization(
        new Schedule(
            last.module(),
            base.before(),
            last.after(),
            last.memoryLimitBytes(),
            last.searchSeconds(),
            last.costs(),
            base.coverage(),
            all),
        rewrites,
        refused);
  }
}
