package dev.dovetail.io;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.PrettyPrinter;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes maps, lists, strings, numbers, booleans and bytes (in base64) as JSON. */
public final class JsonWriter {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .build();

  private JsonWriter() {}

  /** An object of alternating keys and values, in that order. */
  public static Map<String, Object> object(Object... keysAndValues) {
    var members = new LinkedHashMap<String, Object>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      members.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return members;
  }

  /** Indented, with a final newline. */
  public static String write(Object value) {
    var indented =
        new DefaultPrettyPrinter(
                Separators.createDefaultInstance()
                    .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                    .withArrayEmptySeparator(""))
            .withObjectIndenter(new DefaultIndenter("  ", "\n"));
    return text(value, indented) + "\n";
  }

  /** On one line, with no spaces. */
  public static String compact(Object value) {
    return text(value, null);
  }

  /** The same to a stream, which stays open. */
  public static void compact(Object value, Writer out) {
    write(value, null, out);
  }

  private static String text(Object value, @Nullable PrettyPrinter layout) {
    var text = new StringWriter();
    write(value, layout, text);
    return text.toString();
  }

  private static void write(Object value, @Nullable PrettyPrinter layout, Writer out) {
    try (JsonGenerator json = FACTORY.createGenerator(out)) {
      write(json.setPrettyPrinter(layout), value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(JsonGenerator json, @Nullable Object value) throws IOException {
    if (value instanceof Map<?, ?> members) {
      json.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        json.writeFieldName(String.valueOf(member.getKey()));
        write(json, member.getValue());
      }
      json.writeEndObject();
    } else if (value instanceof List<?> items) {
      json.writeStartArray();
      for (Object item : items) {
        write(json, item);
      }
      json.writeEndArray();
    } else if (value instanceof Double number) {
      String digits =
          BigDecimal.valueOf(number)
              .round(new MathContext(12))
              .stripTrailingZeros()
              .toPlainString();
      json.writeNumber(digits.contains(".") ? digits : digits + ".0");
    } else {
      json.writeObject(value);
    }
  }
}
