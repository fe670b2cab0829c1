package dev.dovetail.io;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** A JSON value. Looking inside one that is absent, or of another kind, gives an absent value. */
public final class Json {
  public static final Json ABSENT = new Json(null, Position.NONE);

  // The hook sends whole modules as strings.
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  /** A Map or List of Json, or a scalar's text. */
  private final @Nullable Object value;

  private final Position position;

  private Json(@Nullable Object value, Position position) {
    this.value = value;
    this.position = position;
  }

  public static Json parse(String file, String text) {
    try (JsonParser parser = FACTORY.createParser(text)) {
      if (parser.nextToken() == null) {
        throw new InvalidInputException(
            new Position(file, 1, 1), "expected JSON, but the file is empty");
      }
      Json json = read(file, parser);
      if (parser.nextToken() != null) {
        throw new InvalidInputException(
            position(file, parser.currentTokenLocation()), "expected nothing after the JSON value");
      }
      return json;
    } catch (JsonProcessingException e) {
      String reason =
          e.getOriginalMessage()
              .replaceAll(
                  "(?s) \\((start marker|for \\w+ starting|not recognized).*|: enable `.*", "");
      throw new InvalidInputException(position(file, e.getLocation()), "not valid JSON: " + reason);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Json read(String file, JsonParser parser) throws IOException {
    Position position = position(file, parser.currentTokenLocation());
    if (parser.currentToken() == JsonToken.START_OBJECT) {
      var members = new LinkedHashMap<String, Json>();
      for (String key; (key = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        members.put(key, read(file, parser));
      }
      return new Json(members, position);
    }
    if (parser.currentToken() == JsonToken.START_ARRAY) {
      var items = new ArrayList<Json>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(read(file, parser));
      }
      return new Json(items, position);
    }
    return new Json(
        parser.currentToken() == JsonToken.VALUE_NULL ? null : parser.getText(), position);
  }

  private static Position position(String file, @Nullable JsonLocation at) {
    return at == null ? Position.of(file) : new Position(file, at.getLineNr(), at.getColumnNr());
  }

  public Position position() {
    return position;
  }

  public boolean isObject() {
    return value instanceof Map;
  }

  public boolean isPresent() {
    return value != null;
  }

  public Json get(String key) {
    return value instanceof Map<?, ?> members && members.get(key) instanceof Json member
        ? member
        : ABSENT;
  }

  public List<String> keys() {
    return value instanceof Map<?, ?> members
        ? members.keySet().stream().map(String::valueOf).toList()
        : List.of();
  }

  public List<Json> items() {
    return value instanceof List<?> items
        ? items.stream().map(Json.class::cast).toList()
        : List.of();
  }

  /** A scalar's text; empty for anything else. */
  public String text() {
    return value instanceof String text ? text : "";
  }

  /** A number, also a quoted one, as protobuf writes 64-bit integers. */
  public OptionalDouble number() {
    try {
      return text().isEmpty()
          ? OptionalDouble.empty()
          : OptionalDouble.of(Double.parseDouble(text()));
    } catch (NumberFormatException e) {
      return OptionalDouble.empty();
    }
  }
}
