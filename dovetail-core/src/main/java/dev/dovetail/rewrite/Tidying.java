package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.collective.Collectives;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.memory.InPlace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * Drops what only a loop needed, once its iterations are written out.
 *
 * <pre>
 * t = tuple(i, x); j = add(t#0, 1); c = copy(t#1); f(c, j)   =&gt;   f(x, constant(7))
 * </pre>
 */
final class Tidying {
  private Tidying() {}

  /** The module with those of the named computations tidied that it has. */
  static HloModule of(HloModule module, Set<String> computations) {
    return ofCopies(edited(module, computations, Tidying::shortenPaths), computations);
  }

  /** The same, for computations in which only copies can have become needless. */
  static HloModule ofCopies(HloModule module, Set<String> computations) {
    return edited(module, computations, Tidying::dropCopies);
  }

  private static HloModule edited(
      HloModule module, Set<String> names, BiConsumer<ModuleEditor, Computation> edit) {
    var editor = new ModuleEditor(module);
    for (Computation computation : module.computations()) {
      if (names.contains(computation.name())) {
        edit.accept(editor, computation);
        editor.edit(computation.name()).removeDeadCode();
      }
    }
    return editor.result();
  }

  private static void shortenPaths(ModuleEditor editor, Computation computation) {
    ComputationEditor body = editor.edit(computation.name());
    var numbers = new ValueNumbers(editor.original(), computation);
    var constants = new HashMap<Integer, String>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      if (instruction.opcode() == Opcode.GET_TUPLE_ELEMENT) {
        Instruction tuple = body.get(instruction.operands().getFirst());
        if (tuple.opcode() == Opcode.TUPLE
            && instruction.controlPredecessors().isEmpty()
            && id != computation.rootId()) {
          body.replaceWithExisting(
              instruction.name(), tuple.operands().get(Keys.INDEX.of(instruction)));
        }
      } else if (takesAnyBuffer(editor.original(), instruction)) {
        foldOperands(editor, computation, id, numbers, constants);
      }
    }
  }

  private static boolean takesAnyBuffer(HloModule module, Instruction instruction) {
    return !Forwarding.of(instruction).keepsBuffer()
        && !instruction.opcode().isControlFlow()
        && !Collectives.mayRegisterBuffers(module, instruction);
  }

  private static void foldOperands(
      ModuleEditor editor,
      Computation computation,
      int id,
      ValueNumbers numbers,
      Map<Integer, String> constants) {
    ComputationEditor body = editor.edit(computation.name());
    int[] operandIds = computation.operandIds(id);
    if (IntStream.of(operandIds).allMatch(operand -> numbers.integer(operand).isEmpty())) {
      return;
    }
    Instruction user = body.get(computation.instruction(id).name());
    var operands = new ArrayList<>(user.operands());
    List<Alias> aliases = InPlace.of(editor.original(), computation, id);
    for (int i = 0; i < operandIds.length; i++) {
      int index = i;
      Instruction operand = computation.instruction(operandIds[i]);
      Optional<IntArray> value = numbers.integer(operandIds[i]);
      if (value.isPresent()
          && operand.opcode() != Opcode.CONSTANT
          && operand.shape() instanceof ArrayShape shape
          && shape.layout().map(Layout::memorySpace).orElse(0) == 0
          && aliases.stream().noneMatch(alias -> alias.input() == index)) {
        operands.set(
            i,
            constants.computeIfAbsent(
                numbers.of(operandIds[i]),
                _ -> {
                  Instruction made =
                      constant(editor.freshName("index"), shape, value.get().first());
                  body.insertBefore(user.name(), List.of(made));
                  return made.name();
                }));
      }
    }
    body.update(user.withOperands(operands));
  }

  static Instruction constant(String name, ArrayShape shape, long value) {
    String text =
        shape.type() == ElementType.PRED
            ? String.valueOf(value != 0)
            : shape.type().isUnsignedInteger()
                ? Long.toUnsignedString(value)
                : String.valueOf(value);
    return new Instruction(
        name, shape, Opcode.CONSTANT.text(), List.of(), text, List.of(), Position.NONE);
  }

  /** A copy can go if neither array ever changes, or if nothing else needs the first. */
  private static void dropCopies(ModuleEditor editor, Computation computation) {
    var use = new BufferUse(editor.original(), computation);
    // Once a copy has gone, its array is another's, which the analysis does not know.
    var owners = new HashMap<Integer, Integer>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction copy = computation.instruction(id);
      if (copy.opcode() != Opcode.COPY
          || !(copy.shape() instanceof ArrayShape)
          || id == computation.rootId()) {
        continue;
      }
      int source = computation.operandId(id, 0);
      int maker = Forwarding.maker(computation, new Forwarding.Leaf(source, 0)).id();
      if (!copy.shape().equals(computation.instruction(source).shape())) {
        continue;
      }
      int owner = owners.getOrDefault(maker, source);
      boolean isShared = use.isOnlyRead(id) && use.lasts(source) && use.suitsReadersOf(owner, id);
      if (isShared
          || (!owners.containsKey(maker)
              && use.isReadOnce(source)
              && use.isPrivate(source)
              && use.isPrivate(id))) {
        if (isShared) {
          owners.put(id, owner);
        }
        editor
            .edit(computation.name())
            .replaceWithExisting(copy.name(), copy.operands().getFirst());
      }
    }
  }
}
