package dev.dovetail.hlo.text;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.DebugTable;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.spelling.ImplicitElements;
import dev.dovetail.hlo.spelling.Spelled;
import dev.dovetail.hlo.spelling.Unshared;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes a module as XLA writes its dumps: one instruction to a line, operands by name alone. */
public final class HloPrinter {
  private static final int INDEX_COMMENT_INTERVAL = 5;

  private final StringBuilder text = new StringBuilder();
  private final Map<ArrayShape, String> spellings = new HashMap<>();
  private final Map<ArrayShape, String> signatureSpellings = new HashMap<>();

  private HloPrinter() {}

  public static String print(HloModule module) {
    var text = new StringWriter();
    try {
      print(module, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  public static void print(HloModule module, Writer out) throws IOException {
    var printer = new HloPrinter();
    printer.header(module);
    // A pass's copies of an instruction have its place, and its new instructions have none.
    Set<Position> placesSeen = Collections.newSetFromMap(new IdentityHashMap<>());
    placesSeen.add(Position.NONE);
    for (Unshared.Instance instance :
        Unshared.of(Spelled.forText(module), caller -> placesSeen.add(caller.position()))) {
      printer.computation(instance, instance.name().equals(module.entry().name()));
      out.append(printer.text);
      printer.text.setLength(0);
    }
  }

  private void header(HloModule module) {
    text.append("HloModule ").append(module.name());
    attributes(module.attributes());
    text.append("\n\n");
    for (DebugTable table : module.debugTables()) {
      text.append(table.name()).append('\n');
      table
          .rows()
          .forEach(row -> text.append(row.name()).append(' ').append(row.value()).append('\n'));
      text.append('\n');
    }
    if (!module.debugTables().isEmpty()) {
      text.append('\n');
    }
  }

  private void computation(Unshared.Instance instance, boolean isEntry) {
    Computation computation = instance.source();
    text.append(isEntry ? "ENTRY %" : "%").append(instance.name()).append(" (");
    for (int number = 0; number < computation.parameterCount(); number++) {
      Instruction parameter = computation.instruction(computation.parameterId(number));
      text.append(number > 0 ? ", " : "").append(parameter.name()).append(": ");
      shape(parameter.shape(), false);
    }
    text.append(") -> ");
    shape(computation.root().shape(), false);
    text.append(" {\n");
    for (int id = 0; id < computation.size(); id++) {
      if (!ImplicitElements.isImplicit(computation.instruction(id))) {
        text.append(id == computation.rootId() ? "  ROOT %" : "  %");
        String own = instance.ownCallees().get(id);
        instruction(
            own == null
                ? computation.instruction(id)
                : Keys.CALLS.set(computation.instruction(id), own));
      }
    }
    text.append('}');
    attributes(computation.attributes());
    text.append("\n\n");
  }

  private void instruction(Instruction instruction) {
    text.append(instruction.name()).append(" = ");
    shape(instruction.shape(), true);
    text.append(' ').append(instruction.opcodeText()).append('(').append(instruction.literal());
    for (int i = 0; i < instruction.operands().size(); i++) {
      separator(i);
      text.append('%').append(instruction.operands().get(i));
    }
    text.append(')');
    attributes(instruction.attributes());
    text.append('\n');
  }

  private void shape(Shape shape, boolean withLayout) {
    switch (shape) {
      case ArrayShape array ->
          text.append(
              withLayout
                  ? spellings.computeIfAbsent(array, ArrayShape::toString)
                  : signatureSpellings.computeIfAbsent(
                      array, _ -> array.withoutLayout().toString()));
      case TupleShape(List<Shape> elements) -> {
        text.append('(');
        for (int i = 0; i < elements.size(); i++) {
          separator(i);
          shape(elements.get(i), withLayout);
        }
        text.append(')');
      }
    }
  }

  private void separator(int index) {
    if (index > 0) {
      text.append(", ");
      if (index % INDEX_COMMENT_INTERVAL == 0) {
        text.append("/*index=").append(index).append("*/");
      }
    }
  }

  private void attributes(List<Attribute> attributes) {
    for (Attribute attribute : attributes) {
      text.append(", ").append(attribute.name()).append('=').append(attribute.value());
    }
  }
}
