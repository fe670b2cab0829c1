package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Optional;
import java.util.regex.Pattern;

/** What Dovetail notes in a module's {@code frontend_attributes}, which XLA carries and ignores. */
public final class HeaderNotes {

  private static final String PREFIX = "dovetail_";

  private HeaderNotes() {}

  public static Optional<Attribute> get(HloModule module, String key) {
    return Frontend.find(module, PREFIX + key);
  }

  /** The module with a note, unless it has one under that key. */
  public static HloModule add(HloModule module, String key, String value) {
    if (get(module, key).isPresent()) {
      return module;
    }
    String others =
        Keys.FRONTEND_ATTRIBUTES
            .written(module)
            .filter(all -> !all.asFields().isEmpty())
            .map(all -> "," + all.value().substring(1))
            .orElse("}");
    return Keys.FRONTEND_ATTRIBUTES.set(
        module, "{" + PREFIX + key + "=\"" + spelled(value) + "\"" + others);
  }

  /** The module without the note under that key. */
  public static HloModule remove(HloModule module, String key) {
    if (get(module, key).isEmpty()) {
      return module;
    }
    // A note's value holds no quote.
    String note = Pattern.quote(PREFIX + key) + "=\"[^\"]*\"";
    return Keys.FRONTEND_ATTRIBUTES.set(
        module,
        Keys.FRONTEND_ATTRIBUTES
            .written(module)
            .orElseThrow()
            .value()
            .replaceFirst(note + "\\s*,|(,\\s*)?" + note, ""));
  }

  /** A value as a note holds it. */
  public static String spelled(String value) {
    return value.replaceAll("[^\\w .()+-]", " ");
  }
}
