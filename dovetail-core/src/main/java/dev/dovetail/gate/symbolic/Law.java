package dev.dovetail.gate.symbolic;

/** Gives the term of one instruction's result in a normal form. */
@FunctionalInterface
interface Law {
  /** What a law gives where it says nothing about these operands. */
  int SILENT = -1;

  Law NONE = _ -> SILENT;

  int apply(int[] operands);
}
