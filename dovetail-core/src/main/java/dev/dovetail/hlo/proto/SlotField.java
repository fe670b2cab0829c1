package dev.dovetail.hlo.proto;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.dovetail.hlo.Shape;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * An attribute that is one field.
 *
 * @param isAlwaysPrinted whether XLA prints it even at its default
 * @param fallback what its absence from text means, if not that the field is clear
 * @param isSet whether a message has the field
 */
record SlotField(
    String name,
    Slot slot,
    Syntax<Object> syntax,
    boolean isAlwaysPrinted,
    Optional<Object> fallback,
    Predicate<Message> isSet)
    implements Field {
  /** A field of a simple type, at a path whose last part is the attribute's name. */
  static SlotField of(Message type, String path) {
    Slot slot = Slot.of(type.getDescriptorForType(), path);
    return of(type, path, Syntax.natural(slot.field()));
  }

  static SlotField of(Message type, String path, Syntax<?> syntax) {
    Slot slot = Slot.of(type.getDescriptorForType(), path);
    return new SlotField(
        slot.field().getName(), slot, Slot.cast(syntax), false, Optional.empty(), slot::isSet);
  }

  SlotField named(String attribute) {
    return new SlotField(attribute, slot, syntax, isAlwaysPrinted, fallback, isSet);
  }

  SlotField always() {
    return new SlotField(name, slot, syntax, true, fallback, isSet);
  }

  SlotField orElse(Object value) {
    return new SlotField(name, slot, syntax, isAlwaysPrinted, Optional.of(value), isSet);
  }

  /**
   * With the message's own test, for a field that is asked of so many that reflection would show.
   */
  <M extends Message> SlotField when(Predicate<M> test) {
    return new SlotField(name, slot, syntax, isAlwaysPrinted, fallback, Slot.cast(test));
  }

  @Override
  public Optional<String> read(Message message, List<Shape> operands) {
    if (!isAlwaysPrinted && !isSet.test(message)) {
      return Optional.empty();
    }
    Object value = slot.get(message);
    if (!isAlwaysPrinted && fallback.isPresent() && fallback.get().equals(value)) {
      return Optional.empty();
    }
    // A syntax prints nothing for a value that is set, yet says nothing.
    String text = syntax.print(value);
    return text.isEmpty()
            || (!isAlwaysPrinted && !(value instanceof ByteString) && text.equals("{}"))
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
