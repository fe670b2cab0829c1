package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Metadata;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that an instruction's metadata holds. */
public final class OpNames {
  private static final Pattern NAME = Pattern.compile("[\\w.-]+");

  private static final Pattern PALLAS_CALL =
      Pattern.compile(
          ".*/(?!(?:body|checkpoint|closed_call|shard_map)/)(?:\\w+\\()*+(?<!jit\\()(\\w+)\\)*/pallas_call");
  private static final String TRIP = ".trip";

  /** From unrolling, with any number that made it distinct, and from the writer of protos. */
  private static final Pattern COPY_SUFFIX =
      Pattern.compile("(\\.trip\\d+(\\.\\d+)*|\\.copy_*\\d+)+$");

  private static final Pattern MADE_ANEW = Pattern.compile("\\.new(?![a-zA-Z_])");

  private OpNames() {}

  /** The user's framework's, such as {@code jit(step)/dot_general}; empty if there is none. */
  public static String of(Instruction instruction) {
    return Metadata.of(instruction).opName();
  }

  /** What a user knows a custom call as: the name of a Pallas kernel, or else the target. */
  public static String ofCall(Instruction call) {
    Matcher pallas = PALLAS_CALL.matcher(of(call));
    return pallas.matches() ? pallas.group(1) : call.customCallTarget();
  }

  /** The name of an instruction's copy for an iteration of an unrolled loop. */
  public static String forTrip(String name, long iteration) {
    return name + TRIP + iteration;
  }

  /** The names of which a name may be a copy by {@link #forTrip}, or a copy's copy. */
  public static List<String> beforeUnrolling(String name) {
    var originals = new ArrayList<String>(0);
    for (int at = name.indexOf(TRIP); at >= 0; at = name.indexOf(TRIP, at + 1)) {
      originals.add(name.substring(0, at));
    }
    return originals;
  }

  /** The name of the instruction that this one is a copy of, at any remove; or its own. */
  public static String withoutCopySuffix(String name) {
    return name.contains(TRIP) || name.contains(".copy")
        ? COPY_SUFFIX.matcher(name).replaceFirst("")
        : name;
  }

  /** Whether a rewrite made the instruction, so that it costs what no earlier one did. */
  public static boolean isMadeAnew(String name) {
    return name.contains(".new") && MADE_ANEW.matcher(name).find();
  }

  /**
   * Its name when XLA scheduled it. A collective that was then made plain had its start's. What a
   * rewrite copies or makes has the metadata of another, and still a name of its own.
   */
  public static String whenScheduled(Instruction instruction) {
    String name = Metadata.of(instruction).schedulingName();
    String own = instruction.name();
    if (!NAME.matcher(name).matches() || isMadeAnew(own)) {
      return own;
    }
    return name.equals(withoutCopySuffix(name))
        ? name + own.substring(withoutCopySuffix(own).length())
        : name;
  }
}
