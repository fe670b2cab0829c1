package dev.dovetail.optimize;

/**
 * What the user asks of the rewrites.
 *
 * @param exact whether those that re-associate a sum are left out
 * @param forced whether each is made wherever it is legal, gain or not
 */
public record RewriteSettings(boolean exact, boolean forced) {}
