package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Shape;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** The attributes that one kind of message can hold, in the order in which XLA prints them. */
record FieldTable(List<Field> fields) {
  Optional<Field> find(String name) {
    for (Field field : fields) {
      if (field.name().equals(name)) {
        return Optional.of(field);
      }
    }
    return Optional.empty();
  }

  /** Hands over each attribute's name and value. */
  void read(Message message, List<Shape> operands, BiConsumer<String, String> attribute) {
    for (Field field : fields) {
      Optional<String> value = field.read(message, operands);
      if (value.isPresent()) {
        attribute.accept(field.name(), value.get());
      }
    }
  }

  void reset(Message.Builder message) {
    fields.forEach(field -> field.reset(message));
  }

  /**
   * Brings a message that holds some attributes to hold others, and touches no other field.
   *
   * @param owner names whatever has the attributes, in messages
   */
  void update(
      Message.Builder message, List<Attribute> before, List<Attribute> after, String owner) {
    for (Attribute old : before) {
      if (after.stream().noneMatch(each -> each.name().equals(old.name()))) {
        find(old.name()).ifPresent(field -> field.reset(message));
      }
    }
    for (Attribute attribute : after) {
      if (!holds(before, attribute)) {
        Field field =
            find(attribute.name())
                .orElseThrow(() ->
                    new InvalidInputException(
                        attribute.position(),
                        "cannot write "
                            + owner
                            + " as a proto: Dovetail knows no field for its attribute "
                            + attribute.name()
                            + "; an output in text keeps it"));
        var value =
            new TextCursor(
                attribute.value(), attribute.position(), attribute.name() + " of " + owner);
        field.write(value, message);
        value.expectEnd();
      }
    }
  }

  private static boolean holds(List<Attribute> attributes, Attribute wanted) {
    for (Attribute each : attributes) {
      if (each.name().equals(wanted.name()) && each.value().equals(wanted.value())) {
        return true;
      }
    }
    return false;
  }
}
