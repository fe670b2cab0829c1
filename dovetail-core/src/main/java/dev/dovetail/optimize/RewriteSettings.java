package dev.dovetail.optimize;

import java.util.EnumSet;
import java.util.Set;

/**
 * What the user asks of the rewrites.
 *
 * @param exact whether those that re-associate a sum are left out
 * @param forced whether each is made wherever it is legal, gain or not
 */
public record RewriteSettings(boolean exact, boolean forced) {
  /** A new set of those that may be tried. */
  Set<RewriteKind> kinds() {
    Set<RewriteKind> kinds = EnumSet.allOf(RewriteKind.class);
    kinds.removeIf(kind -> exact && kind.reassociates());
    return kinds;
  }
}
