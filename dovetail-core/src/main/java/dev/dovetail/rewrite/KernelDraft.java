package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.Effects;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A changed body for kernels, less what it no longer needs. It is made once, and all the kernels
 * that are given it share one computation. An output that only repeats an operand leaves the
 * kernel, and a kernel with no other output goes.
 */
final class KernelDraft {
  private final ModuleEditor editor;
  private final Computation whole;
  private final List<String> outputs;

  /** The outputs that take work. */
  private final List<String> made;

  /** The instructions that those need, with the parameters numbered anew. */
  private final List<Instruction> needed = new ArrayList<>();

  /** For each of those parameters, the number that it had. */
  private final List<Integer> taken = new ArrayList<>();

  private final Optional<Computation> fused;

  /** A draft in the place of a kernel's body. Its parameters are numbered from 0, used or not. */
  KernelDraft(
      ModuleEditor editor, KernelSite like, List<Instruction> instructions, List<String> outputs) {
    this.editor = editor;
    this.outputs = outputs;
    whole = like.body().withInstructions(instructions, outputs.getFirst());
    made = outputs.stream().filter(name -> origin(name).opcode() != Opcode.PARAMETER).toList();
    var live = new BitSet();
    made.forEach(name -> live.set(whole.idOf(name)));
    for (int id = live.length() - 1; id >= 0; id = live.previousSetBit(id - 1)) {
      IntStream.of(whole.operandIds(id)).forEach(live::set);
    }
    for (Instruction each : live.stream().mapToObj(whole::instruction).toList()) {
      if (each.opcode() == Opcode.PARAMETER) {
        needed.add(Instruction.parameter(each.name(), each.shape(), taken.size()));
        taken.add(each.parameterNumber());
      } else {
        needed.add(each.withControlPredecessors(List.of()));
      }
    }
    fused =
        made.isEmpty() || like.form() != KernelSite.Form.GENERATED
            ? Optional.empty()
            : Optional.of(fuse(like.body()));
  }

  private Computation fuse(Computation model) {
    var all = new ArrayList<>(needed);
    if (made.size() > 1) {
      all.add(
          Kernels.tuple(
              editor, made.stream().map(name -> whole.instruction(whole.idOf(name))).toList()));
    }
    var computation =
        new Computation(
            editor.freshName(model.name()), all, all.getLast().name(), model.attributes());
    editor.add(computation);
    return computation;
  }

  private Instruction origin(String name) {
    int id = whole.idOf(name);
    while (whole.instruction(id).opcode() == Opcode.BITCAST) {
      id = whole.operandId(id, 0);
    }
    return whole.instruction(id);
  }

  /**
   * Puts the draft in the place of a kernel, and returns what gives each output.
   *
   * @param name the old one only if the cost stays, as profiles go by it
   * @param operands one for each of the draft's parameters
   * @param mayShare whether an output may lie in the operand that it repeats, or needs a copy
   */
  List<Instruction> replace(
      KernelSite site,
      Computation computation,
      String name,
      List<String> operands,
      boolean mayShare) {
    ComputationEditor caller = editor.edit(computation.name());
    Instruction issuer = caller.get(computation.instruction(site.issueId()).name());
    boolean isAsync = site.issueId() != site.resultId();

    List<Instruction> kept = taken.stream().map(i -> caller.get(operands.get(i))).toList();
    var out = new ArrayList<Instruction>();
    Iterator<Instruction> computed =
        (fused.isPresent() ? call(site, name, kept, out) : inline(name, kept, out)).iterator();
    var results = new ArrayList<Instruction>();
    for (String output : outputs) {
      if (made.contains(output)) {
        results.add(computed.next());
        continue;
      }
      Instruction array = caller.get(operands.get(origin(output).parameterNumber()));
      if (!mayShare) {
        array = Kernels.copy(editor, array, issuer);
        out.add(array);
      }
      results.add(
          Kernels.viewed(editor, array, whole.instruction(whole.idOf(output)).shape(), out));
    }
    boolean keepsShape =
        fused.isPresent()
            && made.size() > 1
            && out.getFirst().shape().equals(site.operation().shape());
    Instruction result = keepsShape ? out.getFirst() : results.getFirst();
    if (!keepsShape && site.body().root().opcode() == Opcode.TUPLE) {
      result = Kernels.tuple(editor, results);
      out.add(result);
    }
    out.replaceAll(each ->
        Effects.isFree(each) ? each : ControlEdges.after(each, issuer.controlPredecessors()));
    if (isAsync || out.isEmpty()) {
      caller.insertBefore(issuer.name(), out);
      caller.replaceWithExisting(computation.instruction(site.resultId()).name(), result.name());
    } else if (keepsShape) {
      caller.replace(issuer.name(), out.subList(0, 1));
      caller.insertAfter(name, out.subList(1, out.size()));
    } else {
      caller.replace(issuer.name(), out);
    }
    return results;
  }

  private List<Instruction> call(
      KernelSite site, String name, List<Instruction> operands, List<Instruction> out) {
    Shape shape = fused.orElseThrow().root().shape();
    Instruction old = Keys.OUTPUT_TO_OPERAND_ALIASING.remove(site.operation());
    // The back end's settings say how to divide the result among threads.
    Instruction fusion =
        Keys.CALLS
            .set(
                shape.hasSameDimensions(old.shape()) ? old : Keys.BACKEND_CONFIG.remove(old),
                fused.orElseThrow().name())
            .withName(name)
            .withOperation(Opcode.FUSION.text(), shape)
            .withOperands(operands.stream().map(Instruction::name).toList())
            .withControlPredecessors(List.of());
    out.add(fusion);
    if (made.size() == 1) {
      return List.of(fusion);
    }
    List<Instruction> elements =
        IntStream.range(0, made.size()).mapToObj(i -> Kernels.element(editor, fusion, i)).toList();
    out.addAll(elements);
    return elements;
  }

  /** Writes the body out in the caller. Its one kernel takes the name. */
  private List<Instruction> inline(String name, List<Instruction> operands, List<Instruction> out) {
    var copies = new HashMap<String, Instruction>();
    for (Instruction each : needed) {
      if (each.opcode() == Opcode.PARAMETER) {
        copies.put(each.name(), operands.get(each.parameterNumber()));
      } else {
        out.add(
            each.withName(Effects.isFree(each) ? editor.freshName(each.name()) : name)
                .withOperands(
                    each.operands().stream()
                        .map(operand -> requireNonNull(copies.get(operand)).name())
                        .toList()));
        copies.put(each.name(), out.getLast());
      }
    }
    return made.stream().map(output -> requireNonNull(copies.get(output))).toList();
  }
}
