package dev.dovetail.explain;

import java.util.LinkedHashSet;
import java.util.regex.Pattern;

/**
 * Reads the user's named scopes from an operation's name. That of {@code
 * jit(step)/transpose(jvp(model))/while/body/layer_3/mlp/dot_general} is {@code model/layer_N/mlp}.
 */
final class Scopes {
  /**
   * What JAX adds for control flow, checkpoints and custom derivatives, and an einsum's formula.
   */
  private static final Pattern NOT_A_SCOPE =
      Pattern.compile(
          "|while|body|cond|(body|cond)_pred|scan|branch_\\d+_fun|(closed|core)_call|checkpoint|remat\\d?|rematted_computation|shard_map|shmap_body|custom_(jvp|vjp|lin|partitioning)\\w*|p?jit|.*->.*|.*\\[.*",
          Pattern.DOTALL);

  /** A transformation wraps a scope, while {@code jit} wraps the name of a function. */
  private static final Pattern TRANSFORMATION = Pattern.compile("p?jit\\([^()]*\\)|\\w*\\(|\\)");

  private static final Pattern NUMBER = Pattern.compile("(?<=[_-])\\d+(?=/|$)");

  private Scopes() {}

  /** All of a name but the primitive. A fusion may join the names of several operations. */
  static String path(String opName) {
    int end = opName.length();
    for (char stop : new char[] {';', ':', '['}) {
      int at = opName.indexOf(stop);
      end = at < 0 ? end : Math.min(end, at);
    }
    return opName.substring(0, Math.max(0, opName.lastIndexOf('/', end)));
  }

  /** Numbered layers share a scope, so that their times add up. */
  static String of(String path) {
    var scopes = new LinkedHashSet<String>();
    for (String part : TRANSFORMATION.matcher(path).replaceAll("").split("/", -1)) {
      if (!NOT_A_SCOPE.matcher(part).matches()) {
        scopes.add(part);
      }
    }
    return NUMBER.matcher(String.join("/", scopes)).replaceAll("N");
  }
}
