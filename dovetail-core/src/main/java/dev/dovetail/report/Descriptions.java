package dev.dovetail.report;

import static dev.dovetail.io.JsonWriter.object;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.model.Prices;
import dev.dovetail.simulate.CollectiveTimes;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.PlainText;
import java.util.Map;

/** What the page and the trace say of an instruction. Control characters are made visible. */
final class Descriptions {
  private static final int MAX_SHAPE_LENGTH = 160;

  private final Subject subject;
  private final SourceLines lines;
  private final CollectiveTimes collectives;

  Descriptions(Subject subject) {
    this.subject = subject;
    lines = new SourceLines(subject.plan().module());
    collectives = new CollectiveTimes(subject.analysis());
  }

  Map<String, Object> of(ThunkRef site) {
    Instruction instruction = site.thunk().instruction();
    Instruction work = AsyncOps.work(subject.plan().module(), instruction);
    String opName = OpNames.of(instruction);
    Map<String, Object> facts =
        object(
            "name", PlainText.oneLine(instruction.name()),
            "opcode", PlainText.oneLine(kind(work)),
            "shape", shape(work.shape()),
            "source", PlainText.oneLine(lines.nearest(site.block().computation(), site.id())),
            "op_name", PlainText.oneLine(opName.isEmpty() ? OpNames.of(work) : opName));
    if (Prices.takesTime(site.thunk())) {
      facts.put("cost_source", subject.prices().of(site.block(), site.id()).source().text());
    }
    collectives
        .of(site)
        .ifPresent(time ->
            facts.put(
                "collective",
                object(
                    "bytes", time.bytes(),
                    "group_size", time.groupSize(),
                    "executions", time.executions(),
                    "time_us", time.timeMicros(),
                    "exposed_us", time.exposedMicros(),
                    "cause", time.cause().text(),
                    "synchronous", site.thunk().bypassesQueue())));
    return facts;
  }

  static String shape(Shape shape) {
    String text = shape.withoutLayout().toString();
    return text.length() <= MAX_SHAPE_LENGTH ? text : text.substring(0, MAX_SHAPE_LENGTH) + "...";
  }

  /** The opcode, with a custom call's target or a fusion's kind. */
  private static String kind(Instruction work) {
    String detail =
        Keys.FUSION_KIND.find(work).map(FusionKind::text).orElseGet(work::customCallTarget);
    return work.opcodeText() + (detail.isEmpty() ? "" : " " + detail);
  }
}
