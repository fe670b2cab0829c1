package dev.dovetail.hlo.proto;

/** Names as text can spell them. XLA replaces the same characters when it loads a proto. */
final class Names {
  private Names() {}

  static String sanitized(String name) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("it has no name");
    }
    char[] letters = name.toCharArray();
    boolean changed = false;
    for (int i = 0; i < letters.length; i++) {
      if (!(i == 0 ? isInitial(letters[i]) : isLetter(letters[i]))) {
        letters[i] = '_';
        changed = true;
      }
    }
    return changed ? new String(letters) : name;
  }

  /** An opcode or a keyword, which cannot be changed to fit. */
  static String requireWord(String word) {
    if (word.isEmpty() || !sanitized(word).equals(word)) {
      throw new IllegalArgumentException(
          "expected a word, but found " + Strings.QUOTED.print(word));
    }
    return word;
  }

  private static boolean isInitial(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  }

  private static boolean isLetter(char c) {
    return isInitial(c) || (c >= '0' && c <= '9') || c == '.' || c == '-';
  }
}
