package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.hlo.Shape;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Optional;

/** Where a message keeps one attribute. */
interface Field {
  /** The attribute's name. */
  String name();

  /** The value as XLA prints it; empty where XLA leaves the attribute out. */
  Optional<String> read(Message message, List<Shape> operands);

  void write(TextCursor value, Message.Builder message);

  /** Sets what XLA's parser assumes when the attribute is left out. */
  void reset(Message.Builder message);
}
