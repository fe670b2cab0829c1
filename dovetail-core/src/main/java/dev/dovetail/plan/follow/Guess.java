package dev.dovetail.plan.follow;

import dev.dovetail.plan.Block;

/**
 * One branch, or one sample iteration, of control flow that data decides.
 *
 * @param route the way into that branch or iteration
 */
public record Guess(Block block, int id, Fact decider, CallPath route) {}
