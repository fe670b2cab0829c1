package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Deals the arrays of some collectives that do the same to each array out to new collectives. */
final class Regrouping {
  private final ModuleEditor editor;
  private final Computation computation;
  private final Adjacency users;
  private final Map<String, String> redirections = new LinkedHashMap<>();

  /** One operand of a collective, and its result. */
  record Piece(CollectiveSite site, int index) {
    static List<Piece> of(CollectiveSite site) {
      return IntStream.range(0, site.issuer().operands().size())
          .mapToObj(index -> new Piece(site, index))
          .toList();
    }

    ArrayShape operand() {
      return (ArrayShape)
          site.computation()
              .instruction(site.computation().operandId(site.issueId(), index))
              .shape();
    }

    ArrayShape result() {
      return site.operation().shape().leaves().get(index);
    }

    long bytes() {
      return Math.max(operand().byteSize(), result().byteSize());
    }

    /**
     * Whether its shards lie one after another in memory, so that its shape makes no difference.
     */
    boolean isFlat() {
      List<Integer> order =
          ElementOrder.of(site.opcode() == Opcode.ALL_GATHER ? result() : operand());
      return site.opcode() != Opcode.ALL_REDUCE
          && operand().layout().isPresent()
          && operand().layout().equals(result().layout())
          && operand().dynamicDimensions().isEmpty()
          && operand().type().bits() >= Byte.SIZE
          && !order.isEmpty()
          && Keys.DIMENSIONS.of(site.operation()).equals(List.of((long) order.getLast()));
    }
  }

  Regrouping(ModuleEditor editor, Computation computation) {
    this.editor = editor;
    this.computation = computation;
    users = Users.of(computation);
  }

  /** Whether a collective's arrays are only ever taken one by one. */
  boolean isTakenApart(CollectiveSite site) {
    return site.isArrayByArray()
        && (!site.isAsync() || users.count(site.issueId()) == 1)
        && (site.result().shape() instanceof ArrayShape
            || (site.resultId() != computation.rootId()
                && IntStream.of(users.of(site.resultId()))
                    .allMatch(user ->
                        computation.instruction(user).opcode() == Opcode.GET_TUPLE_ELEMENT)));
  }

  /** The instructions that give a piece's result. */
  List<String> takers(Piece piece) {
    CollectiveSite site = piece.site;
    return site.result().shape() instanceof ArrayShape
        ? List.of(site.result().name())
        : IntStream.of(users.of(site.resultId()))
            .mapToObj(computation::instruction)
            .filter(element -> Keys.INDEX.of(element) == piece.index)
            .map(Instruction::name)
            .toList();
  }

  /**
   * Puts a collective for each group where the last old one ends. Nothing may take any of their
   * results before there, nor a piece that is in no group at all.
   */
  void replace(List<CollectiveSite> old, List<List<Piece>> groups) {
    for (List<Piece> group : groups) {
      List<String> results = emit(group, old);
      for (int i = 0; i < group.size(); i++) {
        for (String taker : takers(group.get(i))) {
          redirections.put(taker, results.get(i));
        }
      }
    }
  }

  /** Gives the old collectives' users the new ones, and drops what is then dead. */
  void finish() {
    if (!redirections.isEmpty()) {
      redirections.forEach(body()::replaceWithExisting);
      body().removeDeadCode();
    }
  }

  private List<String> emit(List<Piece> group, List<CollectiveSite> old) {
    CollectiveSite model = group.getFirst().site;
    boolean flattens =
        group.stream().map(piece -> Keys.DIMENSIONS.of(piece.site.operation())).distinct().count()
            > 1;
    UnaryOperator<ArrayShape> seen = flattens ? Regrouping::flat : UnaryOperator.identity();
    var made = new ArrayList<Instruction>();
    var operands = new ArrayList<String>();
    for (Piece piece : group) {
      String operand = body().get(piece.site.issuer().name()).operands().get(piece.index);
      operands.add(
          Kernels.viewed(editor, body().get(operand), seen.apply(piece.operand()), made).name());
    }
    List<ArrayShape> shapes = group.stream().map(Piece::result).map(seen).toList();
    List<Instruction> collective =
        (flattens ? model.doing(Keys.DIMENSIONS.set(model.operation(), List.of(0L))) : model)
            .on(
                operands,
                group.stream().map(Piece::operand).<Shape>map(seen).toList(),
                shapes,
                editor);
    Map<Boolean, List<String>> awaited =
        old.stream()
            .flatMap(site -> Stream.of(site.issuer(), site.result()))
            .flatMap(each -> body().get(each.name()).controlPredecessors().stream())
            .collect(Collectors.partitioningBy(name -> Effects.isSpacer(body().get(name))));
    made.add(ControlEdges.after(collective.getFirst(), requireNonNull(awaited.get(false))));
    if (model.isAsync()) {
      made.addAll(
          requireNonNull(awaited.get(true)).isEmpty()
              ? List.of(collective.getLast())
              : ControlEdges.spaced(collective.getLast(), editor));
    }
    var results = new ArrayList<String>();
    for (int i = 0; i < group.size(); i++) {
      Instruction result = collective.getLast();
      if (group.size() > 1) {
        result = Kernels.element(editor, result, i);
        made.add(result);
      }
      results.add(Kernels.viewed(editor, result, group.get(i).result(), made).name());
    }
    body().insertBefore(old.getLast().result().name(), made);
    return results;
  }

  private ComputationEditor body() {
    return editor.edit(computation.name());
  }

  private static ArrayShape flat(ArrayShape array) {
    return new ArrayShape(
        array.type(),
        List.of(array.elementCount()),
        Set.of(),
        array.layout().map(layout -> new Layout(List.of(0), layout.details())),
        false);
  }
}
