package dev.dovetail.plan.follow;

import java.util.Optional;

/**
 * What is known of a value before the program runs.
 *
 * @param origin what makes it depend on data; empty if only constants, ids and counters decide it
 * @param values what each device holds, if only constants and ids decide it
 */
public record Fact(Agreement agreement, String origin, Optional<DeviceValues> values) {
  Fact(Agreement agreement, String origin) {
    this(agreement, origin, Optional.empty());
  }

  Fact withoutValues() {
    return values.isEmpty() ? this : new Fact(agreement, origin);
  }

  boolean isStatic() {
    return origin.isEmpty();
  }
}
