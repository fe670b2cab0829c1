package dev.dovetail;

import dev.dovetail.gate.Gate;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.CostSettings;
import dev.dovetail.optimize.Assessment;
import dev.dovetail.optimize.FirstOrder;
import dev.dovetail.plan.Plan;
import dev.dovetail.report.HtmlReport;
import dev.dovetail.report.Subject;
import dev.dovetail.report.TraceReport;
import dev.dovetail.result.Analysis;
import java.util.ArrayList;

/** A predicted step that can be drawn, and compared by {@link Dovetail#diff}. Immutable. */
public final class Report {
  private final Assessment assessment;
  private final Analysis analysis;

  Report(HloModule module, Options options) {
    var notes = new ArrayList<String>();
    Plan plan = options.plan(module, notes::add);
    CostSettings costs = options.costSettings(module);
    var gate = new Gate(plan);
    assessment = FirstOrder.of(Assessment.of(plan, costs), gate, notes::add);
    analysis =
        assessment.analysis(
            gate, options.memoryLimit(costs.cluster(), assessment.peakBytes()), notes);
  }

  /** The figures, as {@link Dovetail#analyze} gives them. */
  public Analysis analysis() {
    return analysis;
  }

  /** A self-contained web page of the step. */
  public String html() {
    return HtmlReport.of(subject());
  }

  /** A self-contained web page of this step and a later one, such as that of a new order. */
  public String html(Report after) {
    return HtmlReport.of(subject(), after.subject(), Dovetail.diff(this, after));
  }

  /** The step in Chrome's trace event format, which Perfetto opens. */
  public String trace() {
    return TraceReport.of(subject());
  }

  Plan plan() {
    return assessment.plan();
  }

  private Subject subject() {
    return new Subject(
        assessment.plan(),
        assessment.simulation().prices(),
        analysis,
        assessment.simulation().lanes(assessment.memory()),
        assessment.memory().liveAtPeak(Orders.AS_WRITTEN, false),
        assessment.simulation().settings().cluster().memoryBytes());
  }
}
