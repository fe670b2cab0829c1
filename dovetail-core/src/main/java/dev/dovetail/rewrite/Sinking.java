package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.collective.ReductionKind;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.edit.StateElement;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.rewrite.Accumulations.Accumulation;
import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Moves some arrays of collectives out of one loop, as {@link SinkSums} draws it. */
final class Sinking {
  private final ModuleEditor editor;
  private final Computation host;
  private final int loopId;
  private final String loopName;
  private final List<Accumulation> sums;
  private final Computation inner;
  private final BufferUse callerBuffers;
  private final BufferUse bodyBuffers;
  private final ComputationEditor caller;
  private final ComputationEditor body;

  /** What is to follow the loop. */
  private final List<Instruction> late = new ArrayList<>();

  Sinking(HloModule module, Computation host, int loopId, List<Accumulation> sums) {
    this.host = host;
    this.loopId = loopId;
    this.sums = sums;
    editor = new ModuleEditor(module);
    loopName = host.instruction(loopId).name();
    inner = sums.getFirst().site().computation();
    callerBuffers = new BufferUse(module, host);
    bodyBuffers = new BufferUse(module, inner);
    caller = editor.edit(host.name());
    body = editor.edit(inner.name());
  }

  List<Accumulation> sums() {
    return sums;
  }

  HloModule apply() {
    var totals = new HashMap<Integer, Instruction>();
    for (Accumulation sum : sums) {
      for (int element : sum.elements()) {
        totals.put(
            element,
            sum.site().opcode() == Opcode.ALL_REDUCE
                ? reduceLate(sum.site(), element)
                : scatterLate(sum, element));
      }
    }
    Adjacency users = Users.of(inner);
    sums.stream()
        .collect(Collectors.groupingBy(Accumulation::site, LinkedHashMap::new, Collectors.toList()))
        .forEach((site, leaving) -> bypass(site, leaving, users));
    caller.insertAfter(loopName, late);
    for (int userId : Users.of(host).of(loopId)) {
      Instruction user = host.instruction(userId);
      Instruction total = totals.get(Keys.INDEX.of(user));
      if (total != null) {
        caller.replaceWithExisting(user.name(), total.name());
      }
    }
    body.removeDeadCode();
    caller.removeDeadCode();
    return editor.result();
  }

  /** The accumulator gathers the local parts. What it began with must not be counted many times. */
  private Instruction reduceLate(CollectiveSite site, int element) {
    Instruction local = afterLoop(element);
    Instruction total = across(site, local, (ArrayShape) local.shape());
    if (beginsWithZeros(element)) {
      return callerBuffers.isReturned(loopId, element) ? apart(total, site) : total;
    }
    Instruction state = caller.get(caller.get(loopName).operands().getFirst());
    Instruction first = caller.get(state.operands().get(element));
    Instruction fresh =
        Kernels.withOperand(state, element, zeros((ArrayShape) local.shape()))
            .withName(editor.freshName("state.new"));
    caller.insertBefore(loopName, List.of(fresh));
    caller.update(caller.get(loopName).withOperands(List.of(fresh.name())));
    late.add(kernel(site, Opcode.ADD, local.shape(), first, total));
    return late.getLast();
  }

  /** A new accumulator gathers the local parts, and the old one waits. */
  private Instruction scatterLate(Accumulation sum, int element) {
    CollectiveSite site = sum.site();
    ArrayShape kept = host.instruction(loopId).shape().leaves().get(element);
    Instruction issuer = body.get(site.issuer().name());
    Instruction part = body.get(issuer.operands().get(sum.leaf()));
    ArrayShape wide = ((ArrayShape) part.shape()).withType(kept.type());
    StateElement local = editor.extendState(host.name(), loopName, zeros(wide));
    var added = new ArrayList<Instruction>();
    if (!part.shape().equals(wide)) {
      part = kernel(site, Opcode.CONVERT, wide, part);
      added.add(part);
    }
    Instruction next = kernel(site, Opcode.ADD, wide, body.get(local.inBody()), part);
    Instruction unchanged =
        Kernels.element(editor, body.get(inner.instruction(inner.parameterId(0)).name()), element);
    added.addAll(List.of(next, unchanged));
    body.insertBefore(issuer.name(), added);
    local.setNext(next.name());
    body.update(Kernels.withOperand(body.root(), element, unchanged.name()));
    Instruction total =
        across(
            site,
            afterLoop(caller.get(loopName).shape().leafCount() - 1),
            site.operation().shape().leaves().get(sum.leaf()).withType(kept.type()));
    Instruction addend = Kernels.viewed(editor, total, kept, late);
    late.add(kernel(site, Opcode.ADD, kept, afterLoop(element), addend));
    return late.getLast();
  }

  /** The collective keeps its other arrays. What read a sum that has left reads its local part. */
  private void bypass(CollectiveSite site, List<Accumulation> leaving, Adjacency users) {
    Instruction issuer = body.get(site.issuer().name());
    Instruction result = body.get(site.result().name());
    List<ArrayShape> shapes = site.operation().shape().leaves();
    List<Integer> staying =
        IntStream.range(0, shapes.size())
            .filter(leaf -> leaving.stream().noneMatch(sum -> sum.leaf() == leaf))
            .boxed()
            .toList();
    var arrays = new ArrayList<>(issuer.operands().stream().map(body::get).toList());
    var atStart = new ArrayList<Instruction>();
    var atDone = new ArrayList<Instruction>();
    for (Accumulation sum : leaving) {
      int partId = site.computation().operandId(site.issueId(), sum.leaf());
      if (!site.isInPlace() && !bodyBuffers.lasts(partId)) {
        atStart.add(Kernels.copy(editor, arrays.get(sum.leaf()), issuer));
        arrays.set(sum.leaf(), atStart.getLast());
      }
    }
    if (!staying.isEmpty()) {
      List<Instruction> rest =
          site.on(
              staying.stream().map(issuer.operands()::get).toList(),
              staying.stream().map(site.operandShapes()::get).toList(),
              staying.stream().map(shapes::get).toList(),
              editor);
      atStart.add(ControlEdges.after(rest.getFirst(), issuer.controlPredecessors()));
      atDone.addAll(rest.subList(1, rest.size()));
      for (int i = 0; i < staying.size(); i++) {
        if (staying.size() > 1) {
          atDone.add(Kernels.element(editor, rest.getLast(), i));
        }
        arrays.set(staying.get(i), staying.size() > 1 ? atDone.getLast() : rest.getLast());
      }
    }
    body.insertBefore(issuer.name(), atStart);
    body.insertBefore(result.name(), atDone);
    if (arrays.size() == 1) {
      body.replaceWithExisting(result.name(), arrays.getFirst().name());
      return;
    }
    for (int userId : users.of(site.resultId())) {
      Instruction element = site.computation().instruction(userId);
      body.replaceWithExisting(element.name(), arrays.get(Keys.INDEX.of(element)).name());
    }
  }

  /** A collective's own buffer may not be a result; see {@link Collectives#mayRegisterBuffers}. */
  private Instruction apart(Instruction total, CollectiveSite site) {
    late.add(Kernels.copy(editor, total, site.operation()));
    return late.getLast();
  }

  private boolean beginsWithZeros(int element) {
    return Fills.constantOf(editor.original(), host, new Leaf(host.operandId(loopId, 0), element))
        .map(IntArray::of)
        .filter(IntArray::isZero)
        .isPresent();
  }

  private Instruction afterLoop(int element) {
    late.add(Kernels.element(editor, caller.get(loopName), element));
    return late.getLast();
  }

  /** The collective on a local sum, in the type of that. */
  private Instruction across(CollectiveSite site, Instruction local, ArrayShape result) {
    Computation reducer = ReductionKind.SUM.computation(editor.freshName("sum.new"), result.type());
    editor.add(reducer);
    Instruction operation = Keys.TO_APPLY.set(site.operation(), reducer.name());
    late.addAll(
        site.doing(operation)
            .on(List.of(local.name()), List.of(local.shape()), List.of(result), editor));
    return late.getLast();
  }

  /** Fills an array ahead of the loop. */
  private String zeros(ArrayShape shape) {
    var zero =
        new Instruction(
            editor.freshName("zero.new"),
            ArrayShape.of(shape.type()),
            Opcode.CONSTANT.text(),
            List.of(),
            "0",
            List.of(),
            Position.NONE);
    Instruction spread =
        Instruction.of(editor.freshName("zeros.new"), shape, Opcode.BROADCAST, zero.name());
    Instruction fill =
        Kernels.of(editor, Keys.DIMENSIONS.set(spread, List.of()), List.of(zero.shape()));
    caller.insertBefore(loopName, List.of(zero, fill));
    return fill.name();
  }

  private Instruction kernel(
      CollectiveSite site, Opcode opcode, Shape shape, Instruction... operands) {
    Instruction plain =
        Instruction.of(editor.freshName(opcode.text() + ".new"), shape, opcode)
            .withOperands(Stream.of(operands).map(Instruction::name).toList());
    return Kernels.of(
        editor,
        Kernels.creditedTo(site.operation(), plain),
        Stream.of(operands).map(Instruction::shape).toList());
  }
}
