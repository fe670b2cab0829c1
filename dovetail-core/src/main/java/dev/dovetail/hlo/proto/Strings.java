package dev.dovetail.hlo.proto;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import dev.dovetail.io.TextCursor;

/** Strings and bytes in text: quoted with C escapes, or bare where they are a JSON dictionary. */
final class Strings {
  static final Syntax<String> QUOTED = new Syntax<>(text -> quote(text, '"'), TextCursor::value);

  static final Syntax<ByteString> BYTES =
      new Syntax<>(bytes -> quote(bytes.toByteArray(), '"'), Strings::bytes);

  /** An execution thread. Text does not name the main one. */
  static final Syntax<String> THREAD =
      new Syntax<>(thread -> thread.equals("main") ? "" : QUOTED.print(thread), TextCursor::value);

  /** A backend config. */
  static final Syntax<ByteString> CONFIG =
      new Syntax<>(
          bytes -> {
            String text = bytes.toString(ISO_8859_1);
            return isDictionary(text) ? text : BYTES.print(bytes);
          },
          Strings::bytes);

  /** The value of a frontend attribute. */
  static final Syntax<String> QUOTED_OR_DICTIONARY =
      new Syntax<>(text -> isDictionary(text) ? text : QUOTED.print(text), TextCursor::value);

  private Strings() {}

  static String quote(String text, char mark) {
    for (int i = 0; i < text.length(); i++) {
      if (needsEscape(text.charAt(i))) {
        return quote(text.getBytes(UTF_8), mark);
      }
    }
    return mark + text + mark;
  }

  private static String quote(byte[] bytes, char mark) {
    var text = new StringBuilder(bytes.length + 2).append(mark);
    for (byte signed : bytes) {
      int c = signed & 0xff;
      switch (c) {
        case '\n' -> text.append("\\n");
        case '\r' -> text.append("\\r");
        case '\t' -> text.append("\\t");
        case '"', '\'', '\\' -> text.append('\\').append((char) c);
        default -> {
          if (needsEscape(c)) {
            text.append('\\').append(c >> 6).append((c >> 3) & 7).append(c & 7);
          } else {
            text.append((char) c);
          }
        }
      }
    }
    return text.append(mark).toString();
  }

  private static boolean needsEscape(int c) {
    return c < ' ' || c > '~' || c == '"' || c == '\'' || c == '\\';
  }

  private static ByteString bytes(TextCursor cursor) {
    String text = cursor.written();
    if (!text.startsWith("\"")) {
      return ByteString.copyFromUtf8(text);
    }
    try {
      return TextFormat.unescapeBytes(text.substring(1, text.length() - 1));
    } catch (TextFormat.InvalidEscapeSequenceException e) {
      throw cursor.fault(String.valueOf(e.getMessage()));
    }
  }

  /** Whether every reader would find the text's end without quotes, and take it as it is. */
  private static boolean isDictionary(String text) {
    if (!text.startsWith("{")) {
      return false;
    }
    var open = new StringBuilder();
    boolean inString = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || (i > 0 && open.isEmpty()) || open.length() > Limits.NESTING) {
        return false;
      } else if (inString) {
        inString = c != '"';
        i += c == '\\' ? 1 : 0;
      } else if (c == '{' || c == '[' || c == '(') {
        open.append(c);
      } else if (c == '}' || c == ']' || c == ')') {
        if (open.charAt(open.length() - 1) != "{[(".charAt("}])".indexOf(c))) {
          return false;
        }
        open.setLength(open.length() - 1);
      } else if (c == '/' || c == '\'') {
        return false;
      } else {
        inString = c == '"';
      }
    }
    return open.isEmpty();
  }
}
