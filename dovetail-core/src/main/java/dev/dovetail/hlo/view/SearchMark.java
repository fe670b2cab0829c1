package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;
import java.util.ArrayList;
import java.util.Optional;

/**
 * Where a module keeps the note of the search that wrote it: in its header, or on one instruction.
 */
public final class SearchMark {
  private static final String KEY = "written_by";

  private SearchMark() {}

  /** The header's note is the later one, if there are both. */
  public static Optional<String> of(HloModule module) {
    return HeaderNotes.get(module, KEY)
        .or(() -> Frontend.WRITTEN_BY.of(carrier(module)))
        .map(Attribute::value);
  }

  /** The module with a note in the place of any that it has. */
  public static HloModule set(HloModule module, String note) {
    return HeaderNotes.add(HeaderNotes.remove(module, KEY), KEY, note);
  }

  /** The module with its note where it outlasts the hook, from which XLA takes no header. */
  public static HloModule forXla(HloModule module) {
    return of(module)
        .map(note -> {
          Instruction marked = Frontend.WRITTEN_BY.set(carrier(module), note);
          var instructions = new ArrayList<>(module.entry().instructions());
          instructions.set(module.entry().idOf(marked.name()), marked);
          return module.withComputations(
              module.computations().stream()
                  .map(each ->
                      each.equals(module.entry()) ? each.withInstructions(instructions) : each)
                  .toList());
        })
        .orElse(module);
  }

  /** XLA's last passes leave the parameters alone, and they launch nothing. */
  private static Instruction carrier(HloModule module) {
    Computation entry = module.entry();
    return entry.parameterCount() > 0 ? entry.instruction(entry.parameterId(0)) : entry.root();
  }
}
