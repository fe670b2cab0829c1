package dev.dovetail.rewrite;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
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
record AsyncPair(Instruction start, Instruction done) {
  /**
   * Adds the work to a module. The start and the work need names of their own; one of them is the
   * collective's.
   */
  static AsyncPair of(
      Instruction collective,
      List<Shape> operands,
      String startName,
      String workName,
      ModuleEditor editor) {
    List<Instruction> body =
        AsyncOps.onParameters(
            collective.withName(workName), operands, _ -> editor.freshName("async_param"));
    var work = new Computation(editor.freshName("async_computation"), body, workName, List.of());
    Instruction start =
        new Instruction(
            startName,
            TupleShape.of(new TupleShape(operands), collective.shape()),
            Opcode.ASYNC_START.text(),
            collective.operands(),
            "",
            kept(
                collective,
                Keys.METADATA,
                Keys.FRONTEND_ATTRIBUTES,
                Keys.CONTROL_PREDECESSORS,
                Keys.BACKEND_CONFIG),
            collective.position());
    String doneName =
        startName.contains("-start") ? startName.replace("-start", "-done") : startName + "-done";
    var done =
        new Instruction(
            editor.freshName(doneName),
            collective.shape(),
            Opcode.ASYNC_DONE.text(),
            List.of(startName),
            "",
            kept(collective, Keys.METADATA, Keys.FRONTEND_ATTRIBUTES),
            collective.position());
    editor.add(work);
    return new AsyncPair(Keys.CALLS.set(start, work.name()), done);
  }

  private static List<Attribute> kept(Instruction instruction, Key<?>... keys) {
    return Arrays.stream(keys).flatMap(key -> key.written(instruction).stream()).toList();
  }
}
