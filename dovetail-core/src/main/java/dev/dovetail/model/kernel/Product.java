package dev.dovetail.model.kernel;

import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import java.util.List;
import java.util.Optional;

/**
 * Matrix products, as far as their time depends on them.
 *
 * @param sums the elements of all the results
 * @param depth the multiplications in each sum
 * @param type the type that is multiplied
 * @param fullPrecision whether 32-bit operands may not be rounded to TF32
 */
public record Product(double sums, double depth, ElementType type, boolean fullPrecision) {
  /** The product that a dot, a convolution or a library's call computes. */
  public static Optional<Product> of(Instruction instruction, List<Shape> operands) {
    return Products.read(instruction, operands);
  }

  public double flops() {
    return 2 * sums * depth;
  }

  /** Whether it runs at the rate of ordinary arithmetic. */
  boolean missesTensorCores() {
    return type.bits() > 32 || (type.bits() == 32 && (fullPrecision || !type.isFloatingPoint()));
  }

  /** Whether a cluster gives a rate for its type. Other types borrow the nearest one's. */
  boolean hasRate() {
    return type.bits() >= 8 && type.bits() <= 32;
  }
}
