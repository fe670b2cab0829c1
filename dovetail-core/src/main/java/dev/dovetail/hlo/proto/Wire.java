package dev.dovetail.hlo.proto;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/** A message's bytes, field by field. It lets copies share bytes, where builders would not. */
final class Wire {
  private static final int MOST_BYTES = Integer.MAX_VALUE - 16;
  private static final int VARINT_BYTES = 10;

  private byte[] bytes = new byte[256];
  private int size;

  static ByteString bytes(Message message) {
    byte[] bytes = new byte[checked(Integer.toUnsignedLong(message.getSerializedSize()))];
    CodedOutputStream stream = CodedOutputStream.newInstance(bytes);
    // XLA writes maps in an order that differs from process to process.
    stream.useDeterministicSerialization();
    try {
      message.writeTo(stream);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return UnsafeByteOperations.unsafeWrap(bytes);
  }

  Wire clear() {
    size = 0;
    return this;
  }

  /** Appends fields that are written already. */
  Wire fields(ByteString written) {
    reserve(written.size());
    written.copyTo(bytes, size);
    size += written.size();
    return this;
  }

  Wire integer(int field, long value) {
    return varint(field << 3 | WireFormat.WIRETYPE_VARINT).varint(value);
  }

  /** A string of two parts. */
  Wire string(int field, ByteString first, ByteString second) {
    return open(field, first.size() + second.size()).fields(first).fields(second);
  }

  /** A message, or packed numbers. One that is empty is left out. */
  Wire nested(int field, Wire content) {
    if (content.size > 0) {
      open(field, content.size).reserve(content.size);
      System.arraycopy(content.bytes, 0, bytes, size, content.size);
      size += content.size;
    }
    return this;
  }

  Wire varint(long value) {
    reserve(VARINT_BYTES);
    long rest = value;
    for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
      bytes[size++] = (byte) (rest | 0x80);
    }
    bytes[size++] = (byte) rest;
    return this;
  }

  byte[] toArray() {
    return Arrays.copyOf(bytes, size);
  }

  private Wire open(int field, int length) {
    return varint(field << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED).varint(length);
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      int needed = checked((long) size + more);
      bytes = Arrays.copyOf(bytes, Math.clamp(needed + size / 2L + 256, needed, MOST_BYTES));
    }
  }

  private static int checked(long count) {
    if (count > MOST_BYTES) {
      throw new InvalidInputException(
          Position.NONE, "cannot write the module as a proto: it is larger than 2 GiB");
    }
    return (int) count;
  }
}
