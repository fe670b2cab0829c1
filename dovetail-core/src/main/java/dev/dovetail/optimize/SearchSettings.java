package dev.dovetail.optimize;

import dev.dovetail.schedule.Budget;
import dev.dovetail.schedule.MemoryLimit;
import java.util.function.LongFunction;

/**
 * What the user asks of a new order.
 *
 * @param limitForPeak the memory limit, given a peak that is known to do
 * @param keepSync whether XLA's {@code is_sync} marks stay and bind
 */
public record SearchSettings(
    LongFunction<MemoryLimit> limitForPeak, Budget budget, int maxInFlight, boolean keepSync) {}
