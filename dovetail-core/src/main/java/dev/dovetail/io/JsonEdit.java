package dev.dovetail.io;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Changes one member of a JSON object, and leaves the others as they are. */
public final class JsonEdit {
  private static final JsonFactory FACTORY = new JsonFactory();

  private JsonEdit() {}

  /** The object without the members whose keys pass a test, and with some more. */
  public static String replace(String object, Predicate<String> isDropped, Map<String, ?> added) {
    var text = new StringWriter();
    try (JsonParser parser = FACTORY.createParser(object);
        JsonGenerator json = FACTORY.createGenerator(text)) {
      parser.nextToken();
      json.writeStartObject();
      for (String key; (key = parser.nextFieldName()) != null; ) {
        if (isDropped.test(key)) {
          parser.nextToken();
          parser.skipChildren();
        } else {
          json.copyCurrentStructure(parser);
        }
      }
      for (Map.Entry<String, ?> member : new TreeMap<>(added).entrySet()) {
        json.writeFieldName(member.getKey());
        json.writeRawValue(JsonWriter.compact(member.getValue()));
      }
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
