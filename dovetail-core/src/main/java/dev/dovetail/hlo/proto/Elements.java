package dev.dovetail.hlo.proto;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.UnsafeByteOperations;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.proto.schema.LiteralProto;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntToLongFunction;

/** The field of a literal that holds an array of one type, as a flat list of bit patterns. */
record Elements(ElementType type, FieldDescriptor field) {
  static Elements of(ElementType type) {
    FieldDescriptor field = LiteralProto.getDescriptor().findFieldByName(type.text());
    if (field == null) {
      throw new IllegalArgumentException("a constant cannot hold " + type.text());
    }
    return new Elements(type, field);
  }

  /** The numbers in one element. */
  int parts() {
    return type.isComplex() ? 2 : 1;
  }

  /** The bytes of one number. */
  int width() {
    return Math.ceilDiv(type.bits() / parts(), Byte.SIZE);
  }

  /** Whether a literal holds exactly so many elements. */
  boolean fill(LiteralProto literal, long count) {
    return field.isRepeated()
        ? literal.getRepeatedFieldCount(field) == count
        : ((ByteString) literal.getField(field)).size() == count * parts() * width();
  }

  /** The bits of each number. */
  IntToLongFunction read(LiteralProto literal) {
    return switch (literal.getField(field)) {
      case ByteString bytes ->
          index -> {
            long bits = 0;
            for (int at = (index + 1) * width() - 1; at >= index * width(); at--) {
              bits = (bits << Byte.SIZE) | (bytes.byteAt(at) & 0xff);
            }
            return bits;
          };
      case List<?> list when type == ElementType.PRED -> index -> (Boolean) list.get(index) ? 1 : 0;
      case List<?> list -> index -> ((Number) list.get(index)).longValue();
      default -> throw new IllegalStateException("unexpected kind of field: " + field);
    };
  }

  /** Puts one number among the little-endian bytes that {@link #write} takes. */
  void put(byte[] bytes, int index, long bits) {
    for (int i = 0; i < width(); i++) {
      bytes[index * width() + i] = (byte) (bits >> (i * Byte.SIZE));
    }
  }

  void write(byte[] bytes, LiteralProto.Builder literal) {
    ByteBuffer numbers = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    if (!field.isRepeated()) {
      literal.setField(field, UnsafeByteOperations.unsafeWrap(bytes));
      return;
    }
    while (numbers.hasRemaining()) {
      switch (type) {
        case S32 -> literal.addS32(numbers.getInt());
        case U32 -> literal.addU32(numbers.getInt());
        case S64 -> literal.addS64(numbers.getLong());
        case U64 -> literal.addU64(numbers.getLong());
        default -> literal.addPred(numbers.get() != 0);
      }
    }
  }
}
