package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.HloModule;
import java.util.Optional;

/** What Dovetail notes in a module's {@code frontend_attributes}, which XLA carries and ignores. */
public final class HeaderNotes {
  private static final String ATTRIBUTE = "frontend_attributes";
  private static final String PREFIX = "dovetail_";

  private HeaderNotes() {}

  public static Optional<Attribute> get(HloModule module, String key) {
    return module
        .attribute(ATTRIBUTE)
        .flatMap(all ->
            Optional.ofNullable(all.asFields().get(PREFIX + key))
                .map(value -> new Attribute(PREFIX + key, value, all.position())));
  }

  /** The module with a note, unless it has one under that key. */
  public static HloModule add(HloModule module, String key, String value) {
    if (get(module, key).isPresent()) {
      return module;
    }
    String others =
        module
            .attribute(ATTRIBUTE)
            .filter(all -> !all.asFields().isEmpty())
            .map(all -> "," + all.value().substring(1))
            .orElse("}");
    return module.withAttribute(
        ATTRIBUTE,
        "{" + PREFIX + key + "=\"" + value.replaceAll("[^\\w .()+-]", " ") + "\"" + others);
  }
}
