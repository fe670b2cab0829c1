package dev.dovetail.result;

/**
 * One kind of change that was made to a module.
 *
 * @param kind its name, such as {@code unroll}
 * @param description what was done, as a sentence
 * @param savedMicros by how much it shortens the predicted step, after those listed before it
 * @param reassociates whether it adds the terms of a sum in another order
 */
public record Rewrite(String kind, String description, double savedMicros, boolean reassociates) {}
