package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.NameSupply;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.function.Supplier;

/**
 * The {@code get-tuple-element}s that dumps write as operands, such as {@code %t#0}. In the IR each
 * is an instruction like any other, and that spelling is its name.
 */
public final class ImplicitElements {
  private ImplicitElements() {}

  public static String name(String tuple, long index) {
    return tuple + "#" + index;
  }

  /** Whether an instruction has a name that cannot stand at the start of a line. */
  public static boolean isImplicit(Instruction instruction) {
    return instruction.opcode() == Opcode.GET_TUPLE_ELEMENT && instruction.name().indexOf('#') >= 0;
  }

  /**
   * A computation whose implicit elements have ordinary names. If some may stay, only those get one
   * that a rewrite has left with more than their spelling can say.
   */
  static Computation named(Computation computation, boolean mayStay, Supplier<NameSupply> names) {
    if (computation.instructions().stream().noneMatch(ImplicitElements::isImplicit)) {
      return computation;
    }
    var needLine = new HashSet<>(List.of(computation.root().name()));
    computation.instructions().forEach(each -> needLine.addAll(each.controlPredecessors()));
    var renamed = new HashMap<String, String>();
    var spelled = new HashSet<String>();
    for (Instruction element : computation.instructions()) {
      if (isImplicit(element)) {
        String tuple = element.operands().getFirst();
        String name = name(renamed.getOrDefault(tuple, tuple), Keys.INDEX.of(element));
        if (!mayStay
            || needLine.contains(element.name())
            || element.attributes().size() > 1
            || !spelled.add(name)) {
          name = names.get().fresh(name.replace('#', '_'));
        }
        if (!name.equals(element.name())) {
          renamed.put(element.name(), name);
        }
      }
    }
    return Renaming.apply(computation, renamed);
  }
}
