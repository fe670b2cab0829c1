package dev.dovetail.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.HangCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The modules in {@code verdicts}, and variants of them. */
final class Samples {
  static final Path FOLDER = Path.of("src/test/resources/verdicts");

  private Samples() {}

  /** A sample with some texts replaced: first a text, then what takes its place, and so on. */
  static HloModule module(String name, String... replacements) throws IOException {
    String text = Files.readString(FOLDER.resolve(name + ".hlo"));
    for (int i = 0; i < replacements.length; i += 2) {
      assertThat(text).contains(replacements[i]);
      text = text.replace(replacements[i], replacements[i + 1]);
    }
    return Dovetail.parse(text);
  }

  static HangCheck check(String name, String... replacements) throws IOException {
    return Dovetail.check(module(name, replacements), Options.defaults());
  }
}
