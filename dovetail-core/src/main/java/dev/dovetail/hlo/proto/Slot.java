package dev.dovetail.hlo.proto;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.MessageOrBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A field of a message, or of a message within it. */
record Slot(List<FieldDescriptor> path) {
  /** The field at a path such as {@code dot.lhs_batch}. */
  static Slot of(Descriptor type, String path) {
    var fields = new ArrayList<FieldDescriptor>();
    for (String name : path.split("\\.", -1)) {
      Descriptor holder = fields.isEmpty() ? type : fields.getLast().getMessageType();
      fields.add(requireNonNull(holder.findFieldByName(name), path));
    }
    return new Slot(List.copyOf(fields));
  }

  /** Reflection hands out objects; a table pairs each field with the syntax of its type. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  static <T> T cast(Object value) {
    return (T) value;
  }

  FieldDescriptor field() {
    return path.getLast();
  }

  Object get(MessageOrBuilder message) {
    return holder(message).getField(field());
  }

  /** Whether the field would be written. */
  boolean isSet(MessageOrBuilder message) {
    MessageOrBuilder holder = holder(message);
    return field().isRepeated()
        ? holder.getRepeatedFieldCount(field()) > 0
        : holder.hasField(field());
  }

  void set(Message.Builder message, Object value) {
    edit(message, 0, holder -> holder.setField(field(), value));
  }

  /** Clears the field, and makes the messages around it if they are missing. */
  void clear(Message.Builder message) {
    edit(message, 0, holder -> holder.clearField(field()));
  }

  private MessageOrBuilder holder(MessageOrBuilder message) {
    MessageOrBuilder holder = message;
    for (int depth = 0; depth < path.size() - 1; depth++) {
      holder = (MessageOrBuilder) holder.getField(path.get(depth));
    }
    return holder;
  }

  private void edit(Message.Builder holder, int depth, Consumer<Message.Builder> change) {
    if (depth == path.size() - 1) {
      change.accept(holder);
      return;
    }
    Message.Builder inner = ((Message) holder.getField(path.get(depth))).toBuilder();
    edit(inner, depth + 1, change);
    holder.setField(path.get(depth), inner.build());
  }
}
