package dev.dovetail.rewrite;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.NameSupply;
import java.util.Arrays;
import java.util.List;

/**
 * A plain collective as a start, its work and a done.
 *
 * <pre>
 * r = all-gather(x)   =&gt;   work(p) { all-gather(p) }
 *                          s = async-start(x), calls=work
 *                          d = async-done(s)
 * </pre>
 */
record AsyncPair(Computation work, Instruction start, Instruction done) {
  /** The start and the work need names of their own; one of them is the collective's. */
  static AsyncPair of(
      Instruction collective,
      List<Shape> operands,
      String startName,
      String workName,
      NameSupply names) {
    List<Instruction> body =
        AsyncOps.onParameters(
            collective.withName(workName), operands, _ -> names.fresh("async_param"));
    var work = new Computation(names.fresh("async_computation"), body, workName, List.of());
    Instruction start =
        new Instruction(
                startName,
                TupleShape.of(new TupleShape(operands), collective.shape()),
                Opcode.ASYNC_START.text(),
                collective.operands(),
                "",
                kept(
                    collective,
                    "metadata",
                    "frontend_attributes",
                    "control-predecessors",
                    "backend_config"),
                collective.position())
            .withAttribute("calls", "%" + work.name());
    String doneName =
        startName.contains("-start") ? startName.replace("-start", "-done") : startName + "-done";
    var done =
        new Instruction(
            names.fresh(doneName),
            collective.shape(),
            Opcode.ASYNC_DONE.text(),
            List.of(startName),
            "",
            kept(collective, "metadata", "frontend_attributes"),
            collective.position());
    return new AsyncPair(work, start, done);
  }

  private static List<Attribute> kept(Instruction instruction, String... names) {
    return Arrays.stream(names).flatMap(name -> instruction.attribute(name).stream()).toList();
  }
}
