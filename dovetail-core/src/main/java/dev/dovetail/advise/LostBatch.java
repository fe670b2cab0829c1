package dev.dovetail.advise;

import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.MeshAxes;
import dev.dovetail.explain.Places;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Advice on a batch that comes in split, and that XLA gathers on its way through the model. */
record LostBatch(Ledger ledger, Variation variation) {
  /** These move the batch's rows to where no sharding can follow them. */
  private static final Pattern REARRANGES =
      Pattern.compile(".*/(reshape|transpose|slice|concatenate|rev)", Pattern.DOTALL);

  /** A line, and what to do there. */
  private record Mend(String source, String action) {}

  Stream<Advice> advice() {
    long axes = variation.arguments().batchAxes();
    if (axes == 0) {
      return Stream.empty();
    }
    var batch = new WholeBatch(ledger, variation, axes);
    return batch.regions().stream()
        .flatMap(region -> {
          var split = new BatchSplit(ledger, variation, batch, region);
          return split.isWorthIt() ? Stream.of(tell(batch.origin(region), split)) : Stream.empty();
        });
  }

  private Advice tell(int seed, BatchSplit split) {
    ThunkRef maker = ledger.flow().maker(seed);
    if (maker.thunk().communications().isEmpty()) {
      return new UnsplitBatch(ledger, variation).tell(seed, split);
    }
    long lost = split.batch().axes() & ~variation.of(seed);
    Mend mend = mend(seed, maker, split.batch(), lost);
    return new Advice(
        Advice.Kind.SHARDING,
        "The batch comes in split, but then "
            + ledger.axes().size(lost)
            + " devices each hold all of their rows: XLA "
            + (Sites.opcode(maker) == Opcode.ALL_REDUCE ? "adds up " : "gathers ")
            + ledger.flow().shape(seed).withoutLayout()
            + (mend.source.isEmpty()
                ? " in %" + maker.thunk().instruction().name() + "."
                : " here.")
            + split.change().losses(),
        mend.action,
        mend.source,
        split.savedMicros(),
        split.savedBytes());
  }

  private Mend mend(int seed, ThunkRef maker, WholeBatch batch, long lost) {
    MeshAxes mesh = ledger.axes();
    Places places = ledger.places();
    String spec = Specs.rows(mesh, batch.axes());
    String legend = Specs.legend(mesh, batch.axes());
    Optional<ThunkRef> scan = scanAlongSplit(seed, maker);
    if (scan.isPresent()) {
      return new Mend(
          places.source(scan.get()),
          "The scan runs along the dimension that is split. Split the next one of its input"
              + " instead, with "
              + spec.replace("P(", "P(None, ")
              + " as its sharding or in jax.lax.with_sharding_constraint"
              + legend
              + ".");
    }
    Optional<ThunkRef> user = batch.firstUser(seed, kind -> kind != KernelKind.COPY);
    if (user.isEmpty()) {
      return new Mend(
          places.source(maker),
          "Leave the step's result split: give it " + spec + " in out_shardings" + legend + ".");
    }
    // P(axis) would also gather what other axes split, so it is given only where there are none.
    String how =
        lost == mesh.all()
            ? spec
            : "a spec that keeps "
                + (lost == batch.axes() ? "its rows" : "it")
                + " split along "
                + Specs.axis(mesh, lost)
                + ", and its other axes where they are";
    String end = (lost == mesh.all() ? legend : "") + ".";
    String opName = places.opName(maker);
    if (opName.endsWith("sharding_constraint")) {
      return new Mend(
          places.lines().nearestCall(maker.block().computation(), maker.id()),
          "Keep the batch split: give the sharding constraint " + how + end);
    }
    // Any other gather has the line that made its operand, where all was still well.
    boolean isCause =
        Sites.opcode(maker) == Opcode.ALL_REDUCE || REARRANGES.matcher(opName).matches();
    String source = places.source(isCause ? maker : user.get());
    return new Mend(
        source,
        "Keep the batch split: constrain the result of "
            + (source.isEmpty() ? "%" + user.get().thunk().instruction().name() : "this line")
            + " with jax.lax.with_sharding_constraint"
            + (lost == mesh.all() ? "(x, " + spec + ")" : " and " + how)
            + end
            + " Mend any constraint on it that says otherwise.");
  }

  /** The loop that gathers its whole input in each iteration, only to take one slice. */
  private Optional<ThunkRef> scanAlongSplit(int seed, ThunkRef maker) {
    var lineage = new Lineage(ledger);
    List<Long> dimensions = ledger.flow().shape(seed).dimensions();
    return lineage
        .loopOf(maker.block())
        .filter(_ ->
            Sites.gathersFirstDimension(maker)
                && Arrays.stream(ledger.flow().inputs(seed)).allMatch(lineage::isInvariant)
                && dimensions.getFirst() == lineage.trips(maker.block()));
  }
}
