package dev.dovetail.result;

import java.util.List;

/**
 * Collectives with the same opcode, shape, devices and source.
 *
 * @param members the most exposed first
 * @param shape the larger of the operands and the result, such as {@code bf16[4096,14336]}
 * @param axis the mesh axes that they run along: by name where that is known, else by place
 * @param bound whether latency or bandwidth takes most of their time
 */
public record CollectiveGroup(
    List<CollectiveTime> members, String shape, String axis, Bound bound) {
  /** Copies the list. */
  public CollectiveGroup {
    members = List.copyOf(members);
  }

  /** The most exposed, which stands for them all. */
  public CollectiveTime first() {
    return members.getFirst();
  }

  /** How often they run in a step. */
  public long executions() {
    return (long) members.stream().mapToDouble(CollectiveTime::executions).sum();
  }

  /** Their time in a step, hidden or not. */
  public double totalMicros() {
    return members.stream().mapToDouble(CollectiveTime::totalMicros).sum();
  }

  /** How long the compute stream waits for them in a step. */
  public double exposedMicros() {
    return members.stream().mapToDouble(CollectiveTime::exposedMicros).sum();
  }
}
