package dev.dovetail.hlo;

import java.util.function.Supplier;

/** A constant's value or a parameter's number. */
sealed interface Literal {
  String text();

  static Literal of(String text) {
    return text.isEmpty() ? Written.NOTHING : new Written(text);
  }

  record Written(String text) implements Literal {
    private static final Written NOTHING = new Written("");
  }

  /** Text is several times the size of the bytes, and most commands never look at it. */
  record Packed(Supplier<String> spelling) implements Literal {
    @Override
    public String text() {
      return spelling.get();
    }
  }
}
