package dev.dovetail.bench;

import static java.util.stream.Collectors.joining;

import dev.dovetail.Dovetail;
import dev.dovetail.Effort;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.proto.HloProtos;
import dev.dovetail.result.Optimization;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Optimizing a generated training step on 32 GPUs, at depths ten times apart. One loop over the
 * layers gathers each weight, and another gathers it again and scatters its gradient.
 */
@SuppressWarnings("NullAway.Init") // JMH calls the setup.
public class OptimizeBenchmark extends Timed {
  private static final int WEIGHTS = 8;

  private static final String KERNELS =
      """
      HloModule step, is_scheduled=true, num_partitions=32
      add { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT c = bf16[] add(a, b) }
      load { w = STACK parameter(0) i = s32[] parameter(1) zero = s32[] constant(0)
        row = f32[1,64,2048] dynamic-slice(w, i, zero, zero), dynamic_slice_sizes={1,64,2048}
        wide = f32[64,2048] bitcast(row) ROOT narrow = SHARD convert(wide) }
      store { w = STACK parameter(0) g = SHARD parameter(1) i = s32[] parameter(2)
        wide = f32[64,2048] convert(g) row = f32[1,64,2048] bitcast(wide) zero = s32[] constant(0)
        ROOT stored = STACK dynamic-update-slice(w, row, i, zero, zero) }
      activate { h = TOKENS parameter(0) ROOT a = TOKENS tanh(h) }
      fill { zero = f32[] constant(0) ROOT zeros = STACK broadcast(zero), dimensions={} }
      more { s = STATE parameter(0) i = s32[] get-tuple-element(s), index=0
        n = s32[] constant(DEPTH) ROOT again = pred[] compare(i, n), direction=LT }
      """;
  private static final String OPENING =
      """
      s = STATE parameter(0) i = s32[] get-tuple-element(s), index=0
      x0 = TOKENS get-tuple-element(s), index=1 one = s32[] constant(1)
      """;
  private static final String LAYER =
      """
      w$ = STACK get-tuple-element(s), index=@w
      d$ = STACK get-tuple-element(s), index=@d
      shard$ = SHARD fusion(w$, layer), kind=kLoop, calls=load
      start$ = (SHARD, WHOLE) all-gather-start(shard$), GROUP
      whole$ = WHOLE all-gather-done(start$)
      h$ = TOKENS dot(x@p, whole$), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      x$ = TOKENS fusion(h$), kind=kLoop, calls=activate
      """;
  private static final String GRADIENT =
      """
      g$ = WHOLE dot(h$, x$), lhs_contracting_dims={0}, rhs_contracting_dims={0}
      scatter$ = ((WHOLE), SHARD) reduce-scatter-start(g$), GROUP, to_apply=add
      piece$ = SHARD reduce-scatter-done(scatter$)
      e$ = STACK fusion(d$, piece$, layer), kind=kLoop, calls=store
      """;

  @Param({"12", "120"})
  public int layers;

  @Param("NORMAL")
  public Effort effort = Effort.NORMAL;

  private HloModule module;
  private HloModule optimized;

  @Setup
  public void generate() {
    String closing = "j = s32[] add(i, one) ROOT next = STATE tuple(j, x" + WEIGHTS + each(", w$");
    String text =
        KERNELS
            + ("forward {" + OPENING + "layer = s32[] copy(i)\n" + each(LAYER))
            + (closing + each(", d$") + ") }\n")
            + ("backward {" + OPENING + "last = s32[] constant(" + (layers - 1) + ")\n")
            + ("layer = s32[] subtract(last, i)\n" + each(LAYER + GRADIENT))
            + (closing + each(", e$") + ") }\n")
            + "ENTRY main { x = TOKENS parameter(0) zero = s32[] constant(0) own = TOKENS copy(x)\n"
            + each("w$ = STACK parameter($) d$ = STACK fusion(), kind=kLoop, calls=fill\n")
            + ("i = s32[] copy(zero) first = STATE tuple(i, own" + each(", w$") + each(", d$"))
            + ") there = STATE while(first), condition=more, body=forward\n"
            + "y = TOKENS get-tuple-element(there), index=1\n"
            + each("z$ = STACK get-tuple-element(there), index=@d\n")
            + ("j = s32[] copy(zero) turn = STATE tuple(j, y" + each(", w$") + each(", z$"))
            + ") back = STATE while(turn), condition=more, body=backward\n"
            + each("g$ = STACK get-tuple-element(back), index=@d u$ = STACK subtract(w$, g$)\n")
            + ("ROOT result = tuple(" + each(", u$").substring(2) + ") }");
    module =
        Dovetail.parse(
            text.replace("STATE", "(s32[], TOKENS" + each(", STACK, STACK") + ")")
                .replace("STACK", "f32[DEPTH,64,2048]")
                .replace("DEPTH", String.valueOf(layers))
                .replace("SHARD", "bf16[64,2048]")
                .replace("WHOLE", "bf16[2048,2048]")
                .replace("TOKENS", "bf16[8192,2048]")
                .replace(
                    "GROUP",
                    "channel_id=1, replica_groups=[1,32]<=[32], use_global_device_ids=true,"
                        + " dimensions={0}"));
    Optimization result = optimize();
    if (result.rewrites().isEmpty()) {
      throw new IllegalStateException("nothing was rewritten: " + result.schedule().notes());
    }
    optimized = result.module();
  }

  @Benchmark
  public Optimization optimize() {
    return Dovetail.optimize(module, Options.defaults().withEffort(effort));
  }

  /** The result's way to XLA. */
  @Benchmark
  public byte[] writeProto() {
    return HloProtos.write(optimized);
  }

  /**
   * A text for each weight, with its number, the one before, and its places in the loops' state.
   */
  private static String each(String template) {
    return IntStream.rangeClosed(1, WEIGHTS)
        .mapToObj(weight ->
            template
                .replace("$", String.valueOf(weight))
                .replace("@p", String.valueOf(weight - 1))
                .replace("@w", String.valueOf(1 + weight))
                .replace("@d", String.valueOf(1 + WEIGHTS + weight)))
        .collect(joining());
  }
}
