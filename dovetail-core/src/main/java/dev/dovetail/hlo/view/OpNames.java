package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Metadata;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The names that an instruction's metadata holds. */
public final class OpNames {
  private static final Pattern NAME = Pattern.compile("[\\w.-]+");

  private static final String TRIP = ".trip";

  private OpNames() {}

  /** The user's framework's, such as {@code jit(step)/dot_general}; empty if there is none. */
  public static String of(Instruction instruction) {
    return Metadata.of(instruction).opName();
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

  /** Its name when XLA scheduled it. A collective that was then made plain had its start's. */
  public static String whenScheduled(Instruction instruction) {
    String name = Metadata.of(instruction).schedulingName();
    return NAME.matcher(name).matches() ? name : instruction.name();
  }
}
