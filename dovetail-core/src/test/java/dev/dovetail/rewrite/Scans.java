package dev.dovetail.rewrite;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;

/** A forward and a backward loop over a stack of sharded weights, as XLA leaves them for a hook. */
public final class Scans {
  private Scans() {}

  /**
   * Each layer's weight has so many rows and columns; the text's patterns may be replaced in pairs.
   */
  public static HloModule step(int layers, int width, String... pairs) {
    String callees =
        """
        take { stack = $W parameter(0) at = s32[] parameter(1) o = s32[] constant(0)
          ROOT row = $R dynamic-slice(stack, at, o, o), dynamic_slice_sizes={1,$Q,$N},
            backend_config={"dynamic_slice_config":{"loop_index":"0","linear":{"byte_offset":"0","byte_stride":"$B"}}} }
        take_back { stack = $W parameter(0) j = s32[] parameter(1) o = s32[] constant(0)
          last = s32[] constant($LAST) at = s32[] subtract(last, j)
          ROOT row = $R dynamic-slice(stack, at, o, o), dynamic_slice_sizes={1,$Q,$N},
            backend_config={"dynamic_slice_config":{"loop_index":"0","byte_offset":"$END","byte_stride":"-$B"}} }
        put { stack = $W parameter(0) j = s32[] parameter(1) part = f32[$Q,$N] parameter(2) o = s32[] constant(0)
          last = s32[] constant($LAST) at = s32[] subtract(last, j) less = f32[$Q,$N] negate(part) row = $R bitcast(less)
          ROOT stored = $W dynamic-update-slice(stack, row, at, o, o),
            backend_config={"dynamic_slice_config":{"loop_index":"0","byte_offset":"$END","byte_stride":"-$B"}} }
        """
            + loop(
                "forward",
                "take",
                "product = $X dot(x, weight), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
                    + "y = $X tanh(product)",
                "g")
            + loop(
                "backward",
                "take_back",
                """
                product = $X dot(x, weight), lhs_contracting_dims={1}, rhs_contracting_dims={1}
                outer = $X dot(x, product), lhs_contracting_dims={0}, rhs_contracting_dims={0}
                scatter = (($X), f32[$Q,$N]) reduce-scatter-start(outer), $ALL, dimensions={0}, to_apply=add
                part = f32[$Q,$N] reduce-scatter-done(scatter)
                stored = $W fusion(g, i, part), kind=kLoop, calls=put
                y = $X tanh(product)
                """,
                "stored");
    String entry =
        """
        x = $X parameter(0) w = $W parameter(1) o = s32[] constant(0) nought = f32[] constant(0)
        i = s32[] copy(o) x0 = $X copy(x) g = $W broadcast(nought), dimensions={}
        first = $S tuple(i, x0, w, g)
        there = $S while(first), condition=forward_more, body=forward, $NOTES
        j = s32[] copy(o) x1 = $X get-tuple-element(there), index=1 g1 = $W get-tuple-element(there), index=3
        second = $S tuple(j, x1, w, g1)
        back = $S while(second), condition=backward_more, body=backward, $NOTES
        x2 = $X get-tuple-element(back), index=1 g2 = $W get-tuple-element(back), index=3
        ROOT out = ($X, $W) tuple(x2, g2)
        """;
    for (int i = 0; i < pairs.length; i += 2) {
      callees = callees.replace(pairs[i], pairs[i + 1]);
      entry = entry.replace(pairs[i], pairs[i + 1]);
    }
    return Fixtures.module("", filled(callees, layers, width), filled(entry, layers, width));
  }

  private static String loop(String name, String take, String work, String gradients) {
    return """
    %1$s_more { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 n = s32[] constant($L)
      ROOT go = pred[] compare(i, n), direction=LT }
    %1$s { s = $S parameter(0) i = s32[] get-tuple-element(s), index=0 x = $X get-tuple-element(s), index=1
      w = $W get-tuple-element(s), index=2 g = $W get-tuple-element(s), index=3
      row = $R fusion(w, i), kind=kLoop, calls=%2$s
      shard = f32[$Q,$N] bitcast(row)
      gather = (f32[$Q,$N], $X) all-gather-start(shard), $ALL, dimensions={0}
      weight = $X all-gather-done(gather)
      %3$s
      one = s32[] constant(1) next = s32[] add(i, one)
      ROOT r = $S tuple(next, y, w, %4$s) }
    """
        .formatted(name, take, work, gradients);
  }

  private static String filled(String text, int layers, int width) {
    long rowBytes = (long) width * width;
    return text.replace(
            "$NOTES",
            "backend_config={\"known_trip_count\":{\"n\":\"$L\"},\"known_induction_variable\":{\"tuple_index\":\"0\"},"
                + "\"known_init_step\":{\"init\":\"0\",\"step\":\"1\"}}")
        .replace("$S", "(s32[], $X, $W, $W)")
        .replace("$X", "f32[$N,$N]")
        .replace("$W", "f32[$L,$Q,$N]")
        .replace("$R", "f32[1,$Q,$N]")
        .replace("$LAST", String.valueOf(layers - 1))
        .replace("$END", String.valueOf(rowBytes * (layers - 1)))
        .replace("$B", String.valueOf(rowBytes))
        .replace("$L", String.valueOf(layers))
        .replace("$Q", String.valueOf(width / 4))
        .replace("$N", String.valueOf(width));
  }
}
