package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The work on the scores of one attention, which has a score for each head, query and key.
 *
 * <pre>
 *   q, k -> product -> scores -> mask, softmax, dropout -> product with v
 * </pre>
 *
 * <p>The scores are known by their number. They are followed from the product that makes them, into
 * a scan's stack and through the backward pass, until products or sums make something smaller.
 */
final class Scores {
  /** The widest head that a fused kernel holds in its registers. */
  private static final int WIDEST_HEAD = 256;

  /**
   * Fusing saves the traffic of the scores and not that of the queries and keys. So it gains little
   * unless the scores are this many times larger, as they are not in decoding.
   */
  private static final int LEAST_GROWTH = 2;

  private static final Set<Opcode> REARRANGEMENTS =
      EnumSet.of(
          Opcode.TRANSPOSE,
          Opcode.SLICE,
          Opcode.DYNAMIC_SLICE,
          Opcode.DYNAMIC_UPDATE_SLICE,
          Opcode.CONCATENATE,
          Opcode.PAD);

  /** Products of the same size and line are the layers of one model, and their recomputation. */
  private record Likeness(long count, long width, String source) {}

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Likeness likeness;
  private final ElementType type;
  private final BitSet arrays = new BitSet();
  private final Map<ThunkRef, List<Operation>> sites = new LinkedHashMap<>();

  private Scores(Ledger ledger, Likeness likeness, ElementType type) {
    this.ledger = ledger;
    this.likeness = likeness;
    this.type = type;
    flow = ledger.flow();
  }

  static List<Scores> in(Ledger ledger) {
    var found = new LinkedHashMap<Likeness, Scores>();
    var claimed = new HashSet<ThunkRef>();
    for (Kernel kernel : ledger.kernels()) {
      if (kernel.kind() == KernelKind.MATMUL && kernel.place().phase() != Phase.BACKWARD) {
        Operation.at(ledger.module(), kernel.site()).stream()
            .filter(operation ->
                operation.elements()
                    >= LEAST_GROWTH
                        * Math.max(operation.operandElements(0), operation.operandElements(1)))
            .flatMap(operation -> operation.product().stream())
            .filter(product -> product.depth() <= WIDEST_HEAD)
            .findFirst()
            .ifPresent(product ->
                found
                    .computeIfAbsent(
                        new Likeness(
                            (long) product.sums(), (long) product.depth(), kernel.place().source()),
                        like -> new Scores(ledger, like, product.type()))
                    .follow(kernel.site(), claimed));
      }
    }
    List<Scores> attentions = found.values().stream().filter(Scores::isAttention).toList();
    for (Scores scores : attentions) {
      scores.addSuppliers(claimed);
      scores.addTransposes(claimed);
    }
    return attentions;
  }

  private void follow(ThunkRef product, Set<ThunkRef> claimed) {
    var pending = new IntList();
    claim(product, claimed);
    Arrays.stream(flow.results(product)).forEach(pending::add);
    while (!pending.isEmpty()) {
      int array = pending.removeLast();
      if (holdsScores(array) && !arrays.get(array)) {
        arrays.set(array);
        for (int user : flow.users(array)) {
          if (!Sites.isLocalWork(ledger, flow.maker(user))
              || sites.containsKey(flow.maker(user))
              || claim(flow.maker(user), claimed)) {
            pending.add(user);
          }
        }
      }
    }
  }

  /** Adds what makes other arrays of the scores' size for it: masks, stacks and the gradient. */
  private void addSuppliers(Set<ThunkRef> claimed) {
    var pending = new IntList();
    sites.keySet().forEach(site -> Arrays.stream(flow.operands(site)).forEach(pending::add));
    var seen = new BitSet();
    while (!pending.isEmpty()) {
      int array = pending.removeLast();
      ThunkRef maker = flow.maker(array);
      if (holdsScores(array) && !seen.get(array)) {
        seen.set(array);
        if (Sites.isLocalWork(ledger, maker)
            && Arrays.stream(flow.results(maker))
                .allMatch(result -> holdsScores(result) || Sites.kind(ledger, maker).isProduct())) {
          claim(maker, claimed);
        }
        Arrays.stream(flow.inputs(array)).forEach(pending::add);
      }
    }
    arrays.or(seen);
  }

  /** Products want the heads before the positions. A fused kernel reads and writes either order. */
  private void addTransposes(Set<ThunkRef> claimed) {
    List<ThunkRef> neighbours =
        sites.keySet().stream()
            .filter(site -> Sites.kind(ledger, site).isProduct())
            .flatMapToInt(site ->
                IntStream.concat(
                    Arrays.stream(flow.operands(site)),
                    Arrays.stream(flow.users(flow.results(site)[0]))))
            .mapToObj(flow::maker)
            .toList();
    for (ThunkRef site : neighbours) {
      if (ledger.kernel(site).filter(kernel -> kernel.kind() == KernelKind.COPY).isPresent()
          && Operation.at(ledger.module(), site).stream()
              .map(Operation::opcode)
              .filter(REARRANGEMENTS::contains)
              .distinct()
              .toList()
              .equals(List.of(Opcode.TRANSPOSE))) {
        claim(site, claimed);
      }
    }
  }

  private boolean claim(ThunkRef site, Set<ThunkRef> claimed) {
    boolean isFree = claimed.add(site);
    if (isFree) {
      sites.put(site, Operation.at(ledger.module(), site));
    }
    return isFree;
  }

  /** Whether an array has the size of the scores, or of a scan's stack of them. */
  private boolean holdsScores(int array) {
    ArrayShape shape = flow.shape(array);
    return shape.elementCount() == count()
        || (shape.rank() > 3 && shape.elementCount() == count() * shape.dimensions().getFirst());
  }

  /**
   * A softmax whose result the forward pass multiplies again. That over a model's logits meets a
   * product only in the backward pass. Scores that the step returns have to be stored.
   */
  private boolean isAttention() {
    return forward()
            .anyMatch(operation ->
                operation.opcode() == Opcode.EXPONENTIAL && operation.elements() == count())
        && forward().anyMatch(this::reduces)
        && (forward().anyMatch(this::findsLargest) || !multipliesWeights())
        && forward().anyMatch(this::mixes)
        && Arrays.stream(flow.returned()).noneMatch(arrays::get);
  }

  private boolean findsLargest(Operation operation) {
    return reduces(operation)
        && ledger.module().callees(operation.instruction()).getFirst().root().opcode()
            == Opcode.MAXIMUM;
  }

  /** A narrow model's MLP also has an exponential, in its activation, and a sum, in its norm. */
  private boolean multipliesWeights() {
    return Arrays.stream(flow.operands(makers().getFirst()))
        .anyMatch(
            array -> flow.shape(array).elementCount() > 1 && !ledger.roles().isFromBatch(array));
  }

  private Stream<Operation> forward() {
    return sites.entrySet().stream()
        .filter(site -> ledger.places().phase(site.getKey()) != Phase.BACKWARD)
        .flatMap(site -> site.getValue().stream());
  }

  private Stream<Operation> operations() {
    return sites.values().stream().flatMap(List::stream);
  }

  private boolean reduces(Operation operation) {
    return operation.opcode() == Opcode.REDUCE && operation.operandElements(0) == count();
  }

  /** Whether it is the product with the values, or one like it in the backward pass. */
  private boolean mixes(Operation operation) {
    return (operation.operandElements(0) == count() || operation.operandElements(1) == count())
        && operation
            .product()
            .filter(product -> product.sums() * product.depth() <= (double) count() * WIDEST_HEAD)
            .isPresent();
  }

  /** The scores of one execution, on one device. */
  long count() {
    return likeness.count;
  }

  /** The width of a head. */
  long width() {
    return likeness.width;
  }

  String source() {
    return likeness.source;
  }

  /** The type of the queries and keys. */
  ElementType type() {
    return type;
  }

  /** XLA may split the softmax's sums or the product's, but seldom both. */
  long keys() {
    return forward()
        .mapToLong(operation ->
            reduces(operation)
                ? count() / Math.max(1, operation.elements())
                : mixes(operation) ? (long) operation.product().orElseThrow().depth() : 1)
        .max()
        .orElse(1);
  }

  /** All that a fused kernel would replace. */
  Set<ThunkRef> sites() {
    return sites.keySet();
  }

  /** The products that make scores, or their gradient: one for each call of a fused kernel. */
  List<ThunkRef> makers() {
    return sites.entrySet().stream()
        .filter(site ->
            site.getValue().stream()
                .anyMatch(operation ->
                    operation.elements() == count() && operation.product().isPresent()))
        .map(Map.Entry::getKey)
        .toList();
  }

  boolean holds(int array) {
    return arrays.get(array);
  }

  /** Whether the scores pass through an operation of this kind. */
  boolean undergo(Opcode opcode) {
    return operations()
        .anyMatch(operation -> operation.opcode() == opcode && operation.elements() == count());
  }

  /** Whether the forward pass adds to the scores or sets some aside. */
  boolean isMaskedOrBiased() {
    return forward()
        .anyMatch(operation ->
            (operation.opcode() == Opcode.SELECT || operation.opcode() == Opcode.ADD)
                && operation.elements() == count());
  }
}
