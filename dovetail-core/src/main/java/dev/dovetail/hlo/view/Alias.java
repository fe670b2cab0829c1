package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One array of a result that occupies the buffer of one array of an input.
 *
 * @param resultLeaf the array's position among the result's leaves
 * @param input the number of the operand or parameter
 * @param inputLeaf the array's position among that input's leaves
 */
public record Alias(int resultLeaf, int input, int inputLeaf) {
  /** The parameters that a module's caller donates to its results. */
  public static List<Alias> donations(HloModule module) {
    Computation entry = module.entry();
    List<Shape> parameters =
        IntStream.range(0, entry.parameterCount())
            .mapToObj(number -> entry.instruction(entry.parameterId(number)).shape())
            .toList();
    return Keys.INPUT_OUTPUT_ALIAS
        .written(module)
        .map(text -> parse(text, entry.root().shape(), parameters))
        .orElse(List.of());
  }

  /** An instruction's {@code output_to_operand_aliasing}. */
  public static List<Alias> declared(Instruction instruction, List<Shape> operands) {
    return Keys.OUTPUT_TO_OPERAND_ALIASING
        .written(instruction)
        .map(text -> parse(text, instruction.shape(), operands))
        .orElse(List.of());
  }

  private static List<Alias> parse(Attribute attribute, Shape result, List<Shape> inputs) {
    var cursor = new TextCursor(attribute.value(), attribute.position(), attribute.name());
    return cursor.list("{", "}", () -> entry(cursor, attribute.position(), result, inputs)).stream()
        .flatMap(List::stream)
        .toList();
  }

  /** {@code {0}: (2, {}, may-alias)}, the last part optional. */
  private static List<Alias> entry(
      TextCursor cursor, Position position, Shape result, List<Shape> inputs) {
    LeafRange to = LeafRange.of(result, cursor.list("{", "}", cursor::integer), position);
    cursor.expect(":");
    cursor.expect("(");
    int input = cursor.natural(inputs.size() - 1);
    cursor.expect(",");
    LeafRange from =
        LeafRange.of(inputs.get(input), cursor.list("{", "}", cursor::integer), position);
    if (cursor.accept(",")) {
      cursor.word();
    }
    cursor.expect(")");
    return IntStream.range(0, Math.min(to.count(), from.count()))
        .mapToObj(i -> new Alias(to.first() + i, input, from.first() + i))
        .toList();
  }
}
