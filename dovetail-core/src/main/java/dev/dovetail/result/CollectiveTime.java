package dev.dovetail.result;

import dev.dovetail.cost.CostSource;

/**
 * One collective's part in a step.
 *
 * @param name the instruction that starts it
 * @param computation the computation that holds that instruction
 * @param opcode its plain opcode
 * @param bytes the larger of its operands and its result
 * @param groupSize the devices in its largest group; 2 for source-target pairs
 * @param executions how often it runs in a step
 * @param timeMicros the time of one execution
 * @param exposedMicros how long the compute stream waits for it, over all executions
 * @param cause why it is exposed
 * @param costSource where its time came from
 * @param source the {@code file:line} that it came from; empty if the module does not say
 */
public record CollectiveTime(
    String name,
    String computation,
    String opcode,
    long bytes,
    int groupSize,
    long executions,
    double timeMicros,
    double exposedMicros,
    Cause cause,
    CostSource costSource,
    String source) {
  /** Its time in a step, hidden or not. */
  public double totalMicros() {
    return timeMicros * (double) executions;
  }
}
