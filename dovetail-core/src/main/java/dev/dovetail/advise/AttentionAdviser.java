package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.stream.Stream;

/** Finds attention whose scores go through memory, and prices cuDNN's kernel in its place. */
final class AttentionAdviser implements Adviser {
  /** cuDNN takes heads whose width is a multiple of this. */
  private static final int WIDTH_STEP = 8;

  private static final int WIDEST_BEFORE_HOPPER = 128;

  /** Flax names a scope after its layer, whose own code makes the scores. */
  private static final String FLAX_LAYER = "MultiHeadDotProductAttention";

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    return Scores.in(ledger).stream().map(scores -> advice(ledger, scores));
  }

  private static Advice advice(Ledger ledger, Scores scores) {
    var model = new KernelModel(ledger.module(), ledger.cluster());
    var masks = new ScoreMasks(ledger, scores);
    boolean isCausal = masks.isCausal();
    long keys = scores.keys();
    WhatIf fused = Sites.without(ledger, scores.sites());
    double fusedMicros = 0;
    for (ThunkRef product : scores.makers()) {
      double micros =
          model.fusedAttentionMicros(
              scores.count(),
              keys,
              scores.width(),
              isCausal,
              ledger.places().phase(product) == Phase.BACKWARD);
      fused.takes(product, micros);
      fusedMicros += micros * ledger.simulation().executions(product);
    }
    long scoreBytes =
        scores.makers().stream()
            .mapToLong(site -> ledger.flow().shape(ledger.flow().results(site)[0]).byteSize())
            .min()
            .orElse(0);
    return new Advice(
        Advice.Kind.ATTENTION,
        "Attention is not fused: its scores over %s keys, %s at a time, go through memory. That takes %s, where a fused kernel would take %s."
            .formatted(
                keys,
                Units.bytes(scoreBytes),
                Units.time(Sites.micros(ledger, scores.sites())),
                Units.time(fusedMicros)),
        action(scores, masks, ledger.places().of(scores.makers().getFirst()).scope()),
        scores.source(),
        fused.savedMicros(),
        Shrinking.savedBytes(ledger, array -> scores.holds(array) ? 0 : 1));
  }

  private static String action(Scores scores, ScoreMasks masks, String scope) {
    boolean isCausal = masks.isCausal();
    String call =
        "jax.nn.dot_product_attention(q, k, v, "
            + (isCausal ? "is_causal=True, " : "")
            + "implementation=\"cudnn\")";
    var action =
        new StringBuilder(
            scope.contains(FLAX_LAYER)
                ? "Give the layer attention_fn=lambda q, k, v, **_: " + call + "."
                : "Call " + call + ".");
    // A mask that orders the positions may do more, and to drop that would change the model.
    if (isCausal) {
      action.append(" Pass any other mask, window or scale too.");
    }
    if (!isCausal && !masks.hasDropout() && scores.isMaskedOrBiased()) {
      action.append(" It takes a mask= and a bias=.");
    }
    if (scores.type().bits() > Short.SIZE) {
      action
          .append(" Cast q, k and v to bfloat16 first: cuDNN does not take ")
          .append(scores.type().text())
          .append('.');
    }
    if (scores.width() % WIDTH_STEP != 0) {
      action
          .append(" Pad the heads with zeros to a multiple of ")
          .append(WIDTH_STEP)
          .append(", and pass the old scale.");
    }
    if (scores.width() > WIDEST_BEFORE_HOPPER) {
      action.append(" Heads this wide need an H100 or a later GPU.");
    }
    if (masks.hasDropout()) {
      action.append(
          " It has no dropout: leave that out, or use Transformer Engine's DotProductAttention,"
              + " which has.");
    }
    if (scores.undergo(Opcode.TANH)) {
      action.append(" It cannot cap the scores with tanh: to keep the cap, use a Pallas kernel.");
    }
    return action.toString();
  }
}
