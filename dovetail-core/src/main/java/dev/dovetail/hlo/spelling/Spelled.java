package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.NameSupply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A module's computations as a writer must spell them for XLA, which is as they were read. */
public final class Spelled {
  private final HloModule module;
  private @Nullable NameSupply names;

  private Spelled(HloModule module) {
    this.module = module;
  }

  /** With both short forms of async work. An implicit element is to get no line. */
  public static List<Computation> forText(HloModule module) {
    return new Spelled(module)
        .computations(form -> form.kind() != ShortForm.Kind.UNREADABLE_TO_XLA, true);
  }

  /** With dedicated opcodes, but with none of the abbreviations that only text has. */
  public static List<Computation> forProto(HloModule module) {
    // A start that has an origin of its own came from a proto, where no opcode is shorthand.
    return new Spelled(module)
        .computations(
            form -> form.kind() == ShortForm.Kind.DEDICATED || form.written().origin().isPresent(),
            false);
  }

  /** Whether an opcode abbreviates async work, as {@code reduce-scatter-start} does. */
  public static boolean isShorthand(Instruction instruction) {
    return ShortForm.isUsedBy(instruction) && !ShortForm.hasDedicatedOpcode(instruction);
  }

  private List<Computation> computations(
      Predicate<ShortForm> isWritable, boolean implicitElements) {
    List<Computation> folded = ShortForms.fold(module, isWritable);
    // The work of a short form shares its start's name, and XLA would rename one of the two.
    var namesakes = new HashMap<String, String>();
    folded.stream()
        .flatMap(computation -> computation.instructions().stream())
        .filter(each -> each.opcode() == Opcode.ASYNC_START && ShortForm.keptBy(each).isPresent())
        .forEach(start -> namesakes.put(start.calledComputations().getFirst(), start.name()));
    return folded.stream()
        .map(computation -> {
          Instruction root = computation.root();
          return root.name().equals(namesakes.get(computation.name()))
              ? Renaming.apply(
                  computation, Map.of(root.name(), names().fresh(root.name() + ".plain")))
              : computation;
        })
        .map(computation -> ImplicitElements.named(computation, implicitElements, this::names))
        .toList();
  }

  private NameSupply names() {
    if (names == null) {
      names = NameSupply.of(module);
    }
    return names;
  }
}
