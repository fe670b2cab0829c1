package dev.dovetail.optimize;

import dev.dovetail.diagnostic.InvalidInputException;
import java.util.function.Supplier;

/** A pass has failed on a module, or has made one that cannot be analysed. */
final class PassFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  final RewriteKind kind;

  private PassFailure(RewriteKind kind, RuntimeException cause) {
    super(
        cause instanceof InvalidInputException invalid ? invalid.reason() : cause.toString(),
        cause);
    this.kind = kind;
  }

  /** Does some work, and lays any failure of it to a pass. */
  static <T> T blaming(RewriteKind kind, Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException failure) {
      throw new PassFailure(kind, failure);
    }
  }
}
