package dev.dovetail.eval.scalar;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.literal.Scalars;
import dev.dovetail.hlo.view.FloatFormat;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Moves the elements of one type between memory, their bit patterns and lanes. */
public final class Codec {
  /** How many lanes are worked on at once: a few such arrays fit the first-level cache. */
  public static final int BATCH = 512;

  private static final List<Optional<Codec>> BY_TYPE =
      Arrays.stream(ElementType.values())
          .map(type -> Optional.of(new Codec(type)).filter(Codec::isComplete))
          .toList();

  private final ElementType type;
  private final @Nullable FloatFormat format;
  private final int widthBytes;
  private final int spareBits;
  private final boolean signed;

  private Codec(ElementType type) {
    this.type = type;
    this.format = FloatFormat.of(type);
    this.widthBytes = widthBytes(type);
    this.spareBits = Long.SIZE - type.bits();
    this.signed = type.isSignedInteger();
  }

  private boolean isComplete() {
    return format != null || signed || type.isUnsignedInteger() || type == ElementType.PRED;
  }

  /** Whether lanes can hold a type. */
  @SuppressWarnings("EnumOrdinal")
  public static boolean supports(ElementType type) {
    return BY_TYPE.get(type.ordinal()).isPresent();
  }

  /** The codec of a type that is {@linkplain #supports supported}. */
  @SuppressWarnings("EnumOrdinal")
  public static Codec of(ElementType type) {
    Optional<Codec> codec = BY_TYPE.get(type.ordinal());
    if (codec.isEmpty()) {
      throw new IllegalArgumentException("elements of type " + type.text() + " have no value here");
    }
    return codec.get();
  }

  /** The bytes that one element takes in memory. */
  public static int widthBytes(ElementType type) {
    return Math.ceilDiv(type.bits(), Byte.SIZE);
  }

  public ElementType type() {
    return type;
  }

  public int widthBytes() {
    return widthBytes;
  }

  public boolean isFloat() {
    return format != null;
  }

  public boolean isSigned() {
    return signed;
  }

  FloatFormat format() {
    if (format == null) {
      throw new IllegalArgumentException(type.text() + " is not a floating-point type");
    }
    return format;
  }

  /** The lane for a bit pattern, whose higher bits are ignored. */
  public long decode(long bits) {
    if (format == null) {
      return fit(bits);
    }
    return type == ElementType.F64 ? bits : format.decode(bits);
  }

  /** The bit pattern for a lane. */
  public long encode(long lane) {
    return format == null || type == ElementType.F64 ? lane : format.encode(lane);
  }

  /** A lane as this type holds it: rounded, wrapped around, or for a predicate 0 or 1. */
  public long fit(long lane) {
    if (format != null) {
      return decode(encode(lane));
    }
    if (type == ElementType.PRED) {
      return lane == 0 ? 0 : 1;
    }
    return wrap(lane);
  }

  /** {@link #fit(long)}, in place. */
  public void fit(long[] lanes, int count) {
    if (type == ElementType.F32) {
      for (int i = 0; i < count; i++) {
        lanes[i] = Double.doubleToRawLongBits((float) Double.longBitsToDouble(lanes[i]));
      }
    } else if (format != null && type != ElementType.F64) {
      format.round(lanes, count);
    } else if (type == ElementType.PRED) {
      for (int i = 0; i < count; i++) {
        lanes[i] = lanes[i] == 0 ? 0 : 1;
      }
    } else if (spareBits > 0) {
      for (int i = 0; i < count; i++) {
        lanes[i] = wrap(lanes[i]);
      }
    }
  }

  private long wrap(long lane) {
    return signed ? (lane << spareBits) >> spareBits : (lane << spareBits) >>> spareBits;
  }

  /** The number in a lane. */
  public double toDouble(long lane) {
    if (format != null) {
      return Double.longBitsToDouble(lane);
    }
    return signed || lane >= 0 ? (double) lane : 2.0 * (double) ((lane >>> 1) | (lane & 1));
  }

  /** The lane for the element at an index. */
  public long get(MemorySegment data, long index) {
    return decode(
        switch (widthBytes) {
          case 1 -> data.get(JAVA_BYTE, index);
          case 2 -> data.getAtIndex(JAVA_SHORT_UNALIGNED, index);
          case 4 -> data.getAtIndex(JAVA_INT_UNALIGNED, index);
          default -> data.getAtIndex(JAVA_LONG_UNALIGNED, index);
        });
  }

  /** Writes a lane as the element at an index. A float is rounded; an integer must fit. */
  public void set(MemorySegment data, long index, long lane) {
    long bits = encode(lane);
    switch (widthBytes) {
      case 1 -> data.set(JAVA_BYTE, index, (byte) bits);
      case 2 -> data.setAtIndex(JAVA_SHORT_UNALIGNED, index, (short) bits);
      case 4 -> data.setAtIndex(JAVA_INT_UNALIGNED, index, (int) bits);
      default -> data.setAtIndex(JAVA_LONG_UNALIGNED, index, bits);
    }
  }

  /**
   * {@link #get} for consecutive elements. They pass through a plain array, since a loop that meets
   * both native and heap segments keeps its checks and is not vectorised.
   */
  public void load(MemorySegment data, long first, long[] lanes, int count) {
    long offset = first * widthBytes;
    switch (type) {
      case F32 -> {
        float[] stored = new float[count];
        MemorySegment.copy(data, JAVA_FLOAT_UNALIGNED, offset, stored, 0, count);
        for (int i = 0; i < count; i++) {
          lanes[i] = Double.doubleToRawLongBits(stored[i]);
        }
      }
      case BF16 -> {
        short[] stored = new short[count];
        MemorySegment.copy(data, JAVA_SHORT_UNALIGNED, offset, stored, 0, count);
        for (int i = 0; i < count; i++) {
          lanes[i] = Double.doubleToRawLongBits(Float.intBitsToFloat(stored[i] << Short.SIZE));
        }
      }
      case S32, U32 -> {
        int[] stored = new int[count];
        MemorySegment.copy(data, JAVA_INT_UNALIGNED, offset, stored, 0, count);
        long mask = signed ? -1 : 0xFFFF_FFFFL;
        for (int i = 0; i < count; i++) {
          lanes[i] = stored[i] & mask;
        }
      }
      case S64, U64, F64 -> MemorySegment.copy(data, JAVA_LONG_UNALIGNED, offset, lanes, 0, count);
      default -> {
        for (int i = 0; i < count; i++) {
          lanes[i] = get(data, first + i);
        }
      }
    }
  }

  /** {@link #set} for consecutive elements, whose lanes must already {@linkplain #fit fit}. */
  public void store(long[] lanes, MemorySegment data, long first, int count) {
    long offset = first * widthBytes;
    switch (type) {
      case F32 -> {
        float[] stored = new float[count];
        for (int i = 0; i < count; i++) {
          stored[i] = (float) Double.longBitsToDouble(lanes[i]);
        }
        MemorySegment.copy(stored, 0, data, JAVA_FLOAT_UNALIGNED, offset, count);
      }
      case BF16 -> {
        short[] stored = new short[count];
        for (int i = 0; i < count; i++) {
          int bits = Float.floatToRawIntBits((float) Double.longBitsToDouble(lanes[i]));
          stored[i] = (short) (bits >> Short.SIZE);
        }
        MemorySegment.copy(stored, 0, data, JAVA_SHORT_UNALIGNED, offset, count);
      }
      case PRED, S8, U8 -> {
        byte[] stored = new byte[count];
        for (int i = 0; i < count; i++) {
          stored[i] = (byte) lanes[i];
        }
        MemorySegment.copy(stored, 0, data, JAVA_BYTE, offset, count);
      }
      case S32, U32 -> {
        int[] stored = new int[count];
        for (int i = 0; i < count; i++) {
          stored[i] = (int) lanes[i];
        }
        MemorySegment.copy(stored, 0, data, JAVA_INT_UNALIGNED, offset, count);
      }
      case S64, U64, F64 -> MemorySegment.copy(lanes, 0, data, JAVA_LONG_UNALIGNED, offset, count);
      default -> {
        for (int i = 0; i < count; i++) {
          set(data, first + i, lanes[i]);
        }
      }
    }
  }

  /**
   * The lane for an element as a constant spells it.
   *
   * @throws IllegalArgumentException if the text is not of the type
   */
  public long parse(String text) {
    return decode(Scalars.of(type()).parse(text));
  }
}
