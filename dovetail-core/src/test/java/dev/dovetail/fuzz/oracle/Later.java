package dev.dovetail.fuzz.oracle;

import dev.dovetail.eval.TupleValue;
import dev.dovetail.eval.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** A value that is computed when it is first needed. A tuple's elements are so one by one. */
final class Later {
  /** A value needs what a peer has not issued, or needs itself. */
  static final class NotYet extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotYet() {
      super(null, null, false, false);
    }
  }

  private final Supplier<Value> source;
  private final List<Later> elements;
  private Value value;
  private boolean isComputing;

  private Later(Supplier<Value> source, List<Later> elements) {
    this.source = source;
    this.elements = elements;
  }

  static Later of(Supplier<Value> source) {
    return new Later(source, List.of());
  }

  static Later tuple(List<Later> elements) {
    return new Later(() -> new TupleValue(all(elements)), elements);
  }

  static List<Value> all(List<Later> values) {
    var all = new ArrayList<Value>(values.size());
    for (Later later : values) {
      all.add(later.get());
    }
    return all;
  }

  Later element(int index) {
    return elements.isEmpty()
        ? of(() -> ((TupleValue) get()).elements().get(index))
        : elements.get(index);
  }

  Value get() {
    if (value == null) {
      if (isComputing) {
        throw new NotYet();
      }
      isComputing = true;
      try {
        value = source.get();
      } finally {
        isComputing = false;
      }
    }
    return value;
  }
}
