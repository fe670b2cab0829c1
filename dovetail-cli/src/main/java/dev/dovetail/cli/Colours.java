package dev.dovetail.cli;

import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.Help.Ansi;

/** Colours reports and messages by their wording, so that none of them need know of terminals. */
final class Colours {

  private static final List<Rule> REPORT =
      List.of(
          Rule.of("\\APredicted step: [^(\\n]*?(?= for | \\()", "bold"),
          Rule.of("(?m)^[A-Z].*:$", "bold"),
          Rule.of("\\Asafe(?=:)|(?<=\\()[\\d.]+% less(?=\\))|(?<=  )-[\\d.]+ \\w+", "green"),
          Rule.of("\\Adeadlock(?=:)|(?<=\\()[\\d.]+% more|(?<=  )\\+[\\d.]+ \\w+", "red"),
          Rule.of(
              "\\Aunknown(?=:)|(?m)(?<=^  )(Do first|Unknown)(?=  )|Does not fit(?=:)", "yellow"));

  private static final List<Rule> MESSAGE =
      List.of(
          Rule.of("\\Anote:", "cyan"),
          Rule.of("\\A(regression|over the limit):|(?<=\\A|: )error:|(?m)\\^+$", "red"));

  private Colours() {}

  /** JSON stays as it is. */
  static String report(String text) {
    return text.startsWith("{") ? text : paint(text, REPORT);
  }

  static String message(String text) {
    return paint(text, MESSAGE);
  }

  private static String paint(String text, List<Rule> rules) {
    String painted = text;
    for (Rule rule : rules) {
      painted = rule.wording().matcher(painted).replaceAll(rule.replacement());
    }
    return painted;
  }

  /** Only the replacement is markup, so no user's text can be taken for it. */
  private record Rule(Pattern wording, String replacement) {
    private static Rule of(String wording, String style) {
      return new Rule(Pattern.compile(wording), Ansi.ON.string("@|" + style + " $0|@"));
    }
  }
}
