package dev.dovetail;

import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Plan;
import dev.dovetail.report.HtmlReport;
import dev.dovetail.report.Subject;
import dev.dovetail.report.TraceReport;
import dev.dovetail.result.Analysis;

/** A predicted step that can be drawn, and compared by {@link Dovetail#diff}. Immutable. */
public final class Report {
  private final Job job;
  private final Analysis analysis;

  Report(Job job) {
    this.job = job;
    analysis = job.analysis();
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
    return job.plan();
  }

  private Subject subject() {
    return new Subject(
        job.plan(),
        job.prices(),
        analysis,
        job.simulation().lanes(job.memory()),
        job.memory().liveAtPeak(Orders.AS_WRITTEN, false),
        job.cluster().memoryBytes());
  }
}
