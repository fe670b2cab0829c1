package dev.dovetail.hlo.proto;

import java.util.Optional;
import dev.dovetail.io.TextCursor;
import java.util.List;
import dev.dovetail.hlo.Shape;

import com.google.protobuf.Message;

/**
 * An attribute that is one field.
 *
 * @param isAlwaysPrinted whether XLA prints it even at its default
 * @param fallback what its absence from text means, if not that the field is clear
 */
record SlotField(
    String name, Slot slot, Syntax<Object> syntax, boolean isAlwaysPrinted, Optional<Object> fallback)
    implements Field {
  /** A field of a simple type, at a path whose last part is the attribute's name. */
  static SlotField of(Message type, String path) {
    Slot slot = Slot.of(type.getDescriptorForType(), path);
    return of(type, path, Syntax.natural(slot.field()));
  }

  static SlotField of(Message type, String path, Syntax<?> syntax) {
    Slot slot = Slot.of(type.getDescriptorForType(), path);
    return new SlotField(slot.field().getName(), slot, Slot.cast(syntax), false, Optional.empty());
  }

  SlotField named(String attribute) {
    return new SlotField(attribute, slot, syntax, isAlwaysPrinted, fallback);
  }

  SlotField always() {
    return new SlotField(name, slot, syntax, true, fallback);
  }

  SlotField orElse(Object value) {
    return new SlotField(name, slot, syntax, isAlwaysPrinted, Optional.of(value));
  }

  @Override
  public Optional<String> read(Message message, List<Shape> operands) {
    if (!isAlwaysPrinted && !slot.isSet(message)) {
      return Optional.empty();
    }
    Object value = slot.get(message);
    if (!isAlwaysPrinted && fallback.isPresent() && fallback.get().equals(value)) {
      return Optional.empty();
    }
    // A syntax prints nothing for a value that is set, yet says nothing.
    String text = syntax.print(value);
    return text.isEmpty() || (value instanceof Message && text.equals("{}"))
        ? Optional.empty()
        : Optional.of(text);
  }

  @Override
  public void write(TextCursor value, Message.Builder message) {
    slot.set(message, syntax.parse(value));
  }

  @Override
  public void reset(Message.Builder message) {
    if (fallback.isPresent()) {
      slot.set(message, fallback.get());
    } else if (isAlwaysPrinted || slot.isSet(message)) {
      slot.clear(message);
    }
  }
}
