package dev.dovetail.eval;

/** An instruction with its attributes read and its loops planned. Immutable. */
@FunctionalInterface
interface Kernel {
  Value apply(Value[] operands, Surroundings surroundings);

  /** A kernel whose operands are all arrays, each in the layout that the module declares for it. */
  @FunctionalInterface
  interface OfArrays {
    Value apply(ArrayValue[] operands);
  }
}
