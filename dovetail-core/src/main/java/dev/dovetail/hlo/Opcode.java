package dev.dovetail.hlo;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What an instruction does. New constants arrive as XLA adds operations; until then such an
 * operation is {@link #UNKNOWN}, and {@link Instruction#opcodeText} keeps its name.
 */
public enum Opcode {
  ABS,
  ACOS,
  ACOSH,
  ADD,
  ADD_DEPENDENCY,
  AFTER_ALL,
  ALL_GATHER,
  ALL_GATHER_DONE,
  ALL_GATHER_START,
  ALL_REDUCE,
  ALL_REDUCE_DONE,
  ALL_REDUCE_START,
  ALL_TO_ALL,
  AND,
  ASIN,
  ASINH,
  ASYNC_DONE,
  ASYNC_START,
  ASYNC_UPDATE,
  ATAN2,
  ATANH,
  BATCH_NORM_GRAD,
  BATCH_NORM_INFERENCE,
  BATCH_NORM_TRAINING,
  BITCAST,
  BITCAST_CONVERT,
  BROADCAST,
  CALL,
  CBRT,
  CEIL,
  CHOLESKY,
  CLAMP,
  COLLECTIVE_BROADCAST,
  COLLECTIVE_PERMUTE,
  COLLECTIVE_PERMUTE_DONE,
  COLLECTIVE_PERMUTE_START,
  COMPARE,
  COMPLEX,
  CONCATENATE,
  CONDITIONAL,
  CONSTANT,
  CONVERT,
  CONVOLUTION,
  COPY,
  COPY_DONE,
  COPY_START,
  COSH,
  COSINE,
  COUNT_LEADING_ZEROS,
  CUSTOM_CALL,
  DIVIDE,
  DOMAIN,
  DOT,
  DYNAMIC_RESHAPE,
  DYNAMIC_SLICE,
  DYNAMIC_UPDATE_SLICE,
  ERF,
  EXPONENTIAL,
  EXPONENTIAL_MINUS_ONE,
  FFT,
  FLOOR,
  FUSION,
  GATHER,
  GET_DIMENSION_SIZE,
  GET_TUPLE_ELEMENT,
  IMAG,
  INFEED,
  IOTA,
  IS_FINITE,
  LOG,
  LOG_PLUS_ONE,
  LOGISTIC,
  MAP,
  MAXIMUM,
  MINIMUM,
  MULTIPLY,
  NEGATE,
  NOT,
  OPT_BARRIER,
  OR,
  OUTFEED,
  PAD,
  PARAMETER,
  PARTITION_ID,
  POPCNT,
  POWER,
  RAGGED_ALL_TO_ALL,
  RAGGED_DOT,
  REAL,
  RECV,
  RECV_DONE,
  REDUCE,
  REDUCE_PRECISION,
  REDUCE_SCATTER,
  REDUCE_WINDOW,
  REMAINDER,
  REPLICA_ID,
  RESHAPE,
  REVERSE,
  RNG,
  RNG_BIT_GENERATOR,
  RNG_GET_AND_UPDATE_STATE,
  ROUND_NEAREST_AFZ,
  ROUND_NEAREST_EVEN,
  RSQRT,
  SCALED_DOT,
  SCAN,
  SCATTER,
  SELECT,
  SELECT_AND_SCATTER,
  SEND,
  SEND_DONE,
  SET_DIMENSION_SIZE,
  SHIFT_LEFT,
  SHIFT_RIGHT_ARITHMETIC,
  SHIFT_RIGHT_LOGICAL,
  SIGN,
  SINE,
  SINH,
  SLICE,
  SORT,
  SQRT,
  STOCHASTIC_CONVERT,
  SUBTRACT,
  TAN,
  TANH,
  TOPK,
  TRANSPOSE,
  TRIANGULAR_SOLVE,
  TUPLE,
  WHILE,
  XOR,
  UNKNOWN;

  private static final Map<String, Opcode> BY_TEXT =
      Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(Opcode::text, opcode -> opcode));

  private final String text = name().toLowerCase(Locale.ROOT).replace('_', '-');

  /** The opcode that HLO spells so. Shorthand such as {@code reduce-scatter-start} is async. */
  public static Opcode fromText(String text) {
    Opcode known = BY_TEXT.get(text);
    if (known != null) {
      return known;
    }
    return text.endsWith("-start")
        ? ASYNC_START
        : text.endsWith("-update") ? ASYNC_UPDATE : text.endsWith("-done") ? ASYNC_DONE : UNKNOWN;
  }

  /** HLO's spelling. */
  public String text() {
    return text;
  }

  /** Whether each element of the result depends only on the operands' elements at its own index. */
  public boolean isElementwise() {
    return elementwiseOperandCount() > 0;
  }

  /** The number of operands of an elementwise operation; 0 for any other. */
  public int elementwiseOperandCount() {
    return switch (this) {
      case ABS,
          ACOS,
          ACOSH,
          ASIN,
          ASINH,
          ATANH,
          CBRT,
          CEIL,
          CONVERT,
          COPY,
          COSH,
          COSINE,
          COUNT_LEADING_ZEROS,
          ERF,
          EXPONENTIAL,
          EXPONENTIAL_MINUS_ONE,
          FLOOR,
          IMAG,
          IS_FINITE,
          LOG,
          LOG_PLUS_ONE,
          LOGISTIC,
          NEGATE,
          NOT,
          POPCNT,
          REAL,
          REDUCE_PRECISION,
          ROUND_NEAREST_AFZ,
          ROUND_NEAREST_EVEN,
          RSQRT,
          SIGN,
          SINE,
          SINH,
          SQRT,
          TAN,
          TANH ->
          1;
      case ADD,
          AND,
          ATAN2,
          COMPARE,
          COMPLEX,
          DIVIDE,
          MAXIMUM,
          MINIMUM,
          MULTIPLY,
          OR,
          POWER,
          REMAINDER,
          SHIFT_LEFT,
          SHIFT_RIGHT_ARITHMETIC,
          SHIFT_RIGHT_LOGICAL,
          STOCHASTIC_CONVERT,
          SUBTRACT,
          XOR ->
          2;
      case CLAMP, SELECT -> 3;
      default -> 0;
    };
  }

  /** Whether the result is the first operand itself, and the operation only orders or marks it. */
  public boolean returnsOperand() {
    return this == OPT_BARRIER || this == ADD_DEPENDENCY || this == DOMAIN;
  }

  /** Whether this queues work that a later instruction waits for: a start, a send or a receive. */
  public boolean isStart() {
    return switch (this) {
      case ALL_GATHER_START,
          ALL_REDUCE_START,
          ASYNC_START,
          COLLECTIVE_PERMUTE_START,
          COPY_START,
          SEND,
          RECV ->
          true;
      default -> false;
    };
  }

  /** Whether this waits for the work of a start. */
  public boolean isDone() {
    return switch (this) {
      case ALL_GATHER_DONE,
          ALL_REDUCE_DONE,
          ASYNC_DONE,
          COLLECTIVE_PERMUTE_DONE,
          COPY_DONE,
          SEND_DONE,
          RECV_DONE ->
          true;
      default -> false;
    };
  }

  /**
   * Whether this is a while, a call or a conditional, whose computations run in their own order.
   */
  public boolean isControlFlow() {
    return this == WHILE || this == CALL || this == CONDITIONAL;
  }
}
