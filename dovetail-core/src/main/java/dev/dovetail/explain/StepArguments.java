package dev.dovetail.explain;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.OpNames;
import java.util.regex.Pattern;

/** The names of a step's arguments, as the user's function has them. */
public final class StepArguments {
  private static final Pattern TOP_LEVEL =
      Pattern.compile("(args?\\[\\d+]|kwargs\\[[^]]*]|[^\\[.]*).*", Pattern.DOTALL);

  private StepArguments() {}

  /** The name of the user's argument that a parameter is a leaf of. */
  public static String topLevel(Instruction parameter) {
    String name = name(parameter);
    return OpNames.of(parameter).isEmpty() ? name : TOP_LEVEL.matcher(name).replaceFirst("$1");
  }

  /** The user's name for a parameter, such as {@code weights['head']}; else XLA's. */
  public static String name(Instruction parameter) {
    String name = OpNames.of(parameter);
    return name.isEmpty() ? "%" + parameter.name() : name;
  }
}
