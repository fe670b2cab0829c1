package dev.dovetail.hlo.edit;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.spelling.Renaming;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A new last element of a loop's state. The body hands it on unchanged until {@link #setNext} says
 * otherwise. Whatever took the old state as a whole still gets it in its old shape.
 */
public final class StateElement {
  private final ModuleEditor module;
  private final TupleShape narrow;
  private final TupleShape wide;
  private final ComputationEditor body;
  private final String inBody;
  private final String afterLoop;

  StateElement(ModuleEditor module, ComputationEditor caller, String loopName, String initial) {
    this.module = module;
    Instruction loop = caller.get(loopName);
    if (loop.opcode() != Opcode.WHILE || !(loop.shape() instanceof TupleShape state)) {
      throw new IllegalArgumentException(loop + " is not a loop over a tuple");
    }
    narrow = state;
    wide =
        new TupleShape(
            Stream.concat(state.elements().stream(), Stream.of(caller.get(initial).shape()))
                .toList());
    if (loop.calledComputations().stream().anyMatch(callee -> module.callerCount(callee) > 1)) {
      loop = module.withOwnCallees(loop);
    }
    List<Instruction> first = extended(caller.get(loop.operands().getFirst()), initial);
    caller.insertBefore(loopName, first);
    caller.update(loop.withOperands(List.of(first.getLast().name())));
    widen(caller, caller.get(loopName));
    afterLoop = takeLast(caller, caller.get(loopName));

    ComputationEditor condition = module.edit(loop.calledComputations().getFirst());
    widen(condition, parameter(condition));
    body = module.edit(loop.calledComputations().getLast());
    widen(body, parameter(body));
    inBody = takeLast(body, parameter(body));
    extended(body.root(), inBody).forEach(body::setRoot);
  }

  /** The editor of the loop's body. */
  public ComputationEditor body() {
    return body;
  }

  /** The instruction of the body that gives the element as an iteration begins. */
  public String inBody() {
    return inBody;
  }

  /** The instruction of the caller that gives its last value. */
  public String afterLoop() {
    return afterLoop;
  }

  /** Makes an instruction of the body the element's next value. */
  public void setNext(String next) {
    var operands = new ArrayList<>(body.root().operands());
    operands.set(narrow.elements().size(), next);
    body.update(body.root().withOperands(operands));
  }

  private static Instruction parameter(ComputationEditor editor) {
    return editor.instructions().stream()
        .filter(each -> each.opcode() == Opcode.PARAMETER)
        .findFirst()
        .orElseThrow();
  }

  /** What makes the new state of an old one and a last element; the tuple comes last. */
  private List<Instruction> extended(Instruction state, String last) {
    var made =
        new ArrayList<>(state.opcode() == Opcode.TUPLE ? List.<Instruction>of() : elements(state));
    var operands =
        new ArrayList<>(
            state.opcode() == Opcode.TUPLE
                ? state.operands()
                : made.stream().map(Instruction::name).toList());
    operands.add(last);
    made.add(
        Instruction.of(module.freshName("state"), wide, Opcode.TUPLE)
            .withOperands(operands)
            .withControlPredecessors(state.controlPredecessors()));
    return made;
  }

  /** Gives a loop or a parameter the new shape. */
  private void widen(ComputationEditor editor, Instruction state) {
    List<Instruction> wholeUsers =
        editor.instructions().stream()
            .filter(user ->
                user.opcode() != Opcode.GET_TUPLE_ELEMENT && user.operands().contains(state.name()))
            .toList();
    boolean isRoot = editor.root().name().equals(state.name());
    editor.update(state.withOperation(state.opcodeText(), wide));
    if (isRoot || !wholeUsers.isEmpty()) {
      List<Instruction> parts = elements(state);
      Instruction old =
          Instruction.of(module.freshName("state"), narrow, Opcode.TUPLE)
              .withOperands(parts.stream().map(Instruction::name).toList());
      editor.insertAfter(state.name(), Stream.concat(parts.stream(), Stream.of(old)).toList());
      for (Instruction user : wholeUsers) {
        editor.update(Renaming.uses(user, Map.of(state.name(), old.name())));
      }
      if (isRoot) {
        editor.setRoot(old);
      }
    }
  }

  private String takeLast(ComputationEditor editor, Instruction state) {
    Instruction added = element(state, narrow.elements().size());
    editor.insertAfter(state.name(), List.of(added));
    return added.name();
  }

  private List<Instruction> elements(Instruction state) {
    return IntStream.range(0, narrow.elements().size())
        .mapToObj(index -> element(state, index))
        .toList();
  }

  private Instruction element(Instruction state, int index) {
    return Keys.INDEX.set(
        Instruction.of(
            module.freshName("element"),
            wide.elements().get(index),
            Opcode.GET_TUPLE_ELEMENT,
            state.name()),
        index);
  }
}
