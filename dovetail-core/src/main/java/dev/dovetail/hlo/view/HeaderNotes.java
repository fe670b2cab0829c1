package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Optional;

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
        module, "{" + PREFIX + key + "=\"" + value.replaceAll("[^\\w .()+-]", " ") + "\"" + others);
  }
}
