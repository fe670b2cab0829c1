package dev.dovetail.model.kernel;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** The integers and flags that a typed custom call carries, as an MLIR dictionary. */
final class FfiAttributes {
  private static final Pattern FIELD =
      Pattern.compile("\\b(\\w++) = (?:(-?\\d{1,18}) : [siu]|(true)\\b)");

  private final Map<String, Long> values = new HashMap<>();

  FfiAttributes(Instruction call) {
    FIELD
        .matcher(call.attribute("backend_config").map(Attribute::asString).orElse(""))
        .results()
        .forEach(found ->
            values.put(
                found.group(1), found.group(3) != null ? 1 : Long.parseLong(found.group(2))));
  }

  /** An integer; 0 if it is absent. */
  long number(String name) {
    return values.getOrDefault(name, 0L);
  }

  boolean flag(String name) {
    return number(name) != 0;
  }
}
