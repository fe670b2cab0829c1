package dev.dovetail.runtime;

import dev.dovetail.collective.ReductionKind;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Evaluator;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.runtime.transport.Appointment;
import dev.dovetail.runtime.transport.Group;
import dev.dovetail.runtime.transport.Reduction;
import dev.dovetail.util.Units;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A collective, a send or a receive, as calls on flat buffers.
 *
 * @param dimension the one that is gathered, scattered or split; -1 if there is none
 * @param reductions for each array of the result, if the collective reduces
 */
record Exchange(Instruction operation, Shape shape, int dimension, List<Reduction> reductions)
    implements Payload {
  static Exchange of(
      HloModule module,
      Evaluator evaluator,
      Instruction operation,
      List<Shape> operands,
      BiConsumer<Instruction, String> unsupported) {
    Shape shape =
        switch (operation.opcode()) {
          case SEND -> new TupleShape(List.of());
          case RECV -> AsyncOps.resultShape(operation);
          default -> operation.shape();
        };
    if (Keys.IS_HOST_TRANSFER.of(operation)) {
      unsupported.accept(operation, "a transfer to or from the host");
    }
    if (shape.leaves().stream().anyMatch(leaf -> !leaf.dynamicDimensions().isEmpty())) {
      unsupported.accept(operation, "a dynamic shape");
    }
    if (SlicedPermute.describes(operation)
        && !(operands.size() == 4 && shape instanceof ArrayShape)) {
      unsupported.accept(operation, "an in-place permute of several arrays");
    }
    var reductions = new ArrayList<Reduction>();
    for (Computation reducer : module.callees(operation)) {
      IntStream.range(0, reducer.size())
          .mapToObj(id -> evaluator.unsupported(reducer, id))
          .flatMap(Optional::stream)
          .findFirst()
          .ifPresentOrElse(
              why -> unsupported.accept(operation, why),
              () ->
                  shape
                      .leaves()
                      .forEach(leaf ->
                          reductions.add(
                              new Reduction(
                                  leaf.type(),
                                  ReductionKind.match(reducer),
                                  evaluator.reducer(reducer.name(), leaf.type())))));
    }
    List<Long> dimensions = Keys.DIMENSIONS.of(operation);
    return new Exchange(
        operation, shape, dimensions.isEmpty() ? -1 : dimensions.getFirst().intValue(), reductions);
  }

  @Override
  public void run(List<Value> operands, List<ArrayValue> result, Setting setting) {
    Appointment appointment = setting.appointments().apply(operation.name());
    List<ArrayValue> inputs =
        operands.stream().flatMap(operand -> operand.leaves().stream()).toList();
    if (SlicedPermute.describes(operation)) {
      SlicedPermute.run(operation, operands, result.getFirst(), appointment);
      return;
    }
    boolean filled =
        switch (operation.opcode()) {
          case SEND ->
              transfer(
                  operands.getFirst().leaves(),
                  AsyncOps.resultShape(operation),
                  result,
                  appointment);
          case RECV -> transfer(List.of(), shape, result, appointment);
          case COLLECTIVE_PERMUTE -> transfer(inputs, shape, result, appointment);
          default -> appointment.inGroup(group -> collective(group, inputs, result));
        };
    if (!filled) {
      result.forEach(array -> array.data().fill((byte) 0));
    }
  }

  private static boolean transfer(
      List<ArrayValue> inputs, Shape sent, List<ArrayValue> result, Appointment appointment) {
    List<ArrayShape> shapes = sent.leaves();
    return appointment.transfer(
        IntStream.range(0, inputs.size())
            .mapToObj(leaf -> inputs.get(leaf).withLayoutOf(shapes.get(leaf)).data())
            .toList(),
        result.stream().map(ArrayValue::data).toList());
  }

  private void collective(Group group, List<ArrayValue> inputs, List<ArrayValue> result) {
    if (operation.opcode() == Opcode.RAGGED_ALL_TO_ALL) {
      new RaggedExchange(operation, group, inputs).run(result.getFirst());
      return;
    }
    if (operation.opcode() == Opcode.ALL_TO_ALL && dimension < 0) {
      exchangeOperands(group, inputs, result);
      return;
    }
    boolean hasRoots = Keys.HAS_DYNAMIC_ROOT.of(operation);
    require(
        inputs.size() == result.size() + (hasRoots ? 1 : 0),
        "one operand for each array of its result" + (hasRoots ? ", and one for the roots" : ""));
    for (int leaf = 0; leaf < result.size(); leaf++) {
      requireFit(group.size(), inputs.get(leaf).shape(), result.get(leaf).shape());
      ArrayValue output = Staging.blocked(result.get(leaf), result.get(leaf).shape(), dimension);
      MemorySegment input = Staging.blocked(inputs.get(leaf), output.shape(), dimension).data();
      switch (operation.opcode()) {
        case ALL_REDUCE -> group.allReduce(input, output.data(), reductions.get(leaf));
        case REDUCE_SCATTER -> group.reduceScatter(input, output.data(), reductions.get(leaf));
        case ALL_GATHER -> group.allGather(input, output.data());
        case ALL_TO_ALL -> group.allToAll(input, output.data());
        default ->
            group.broadcast(
                input,
                output.data(),
                hasRoots ? root(group, inputs.getLast(), leaf, result.size()) : 0);
      }
      Payload.store(output, result.subList(leaf, leaf + 1));
    }
  }

  /** The rank that sends one array of a broadcast. All of the group must name the same. */
  private int root(Group group, ArrayValue roots, int leaf, int arrays) {
    require(
        roots.shape().type() == ElementType.S32 && roots.shape().elementCount() == arrays,
        "its roots as s32[" + arrays + "], not " + roots.shape().withoutLayout());
    int[] named = new int[group.size()];
    group.allGather(
        MemorySegment.ofArray(new int[] {(int) roots.longAt(leaf)}), MemorySegment.ofArray(named));
    List<Integer> distinct = Arrays.stream(named).distinct().sorted().boxed().toList();
    require(
        distinct.size() == 1 && named[0] >= 0 && named[0] < group.size(),
        "one root, a rank below "
            + group.size()
            + ", but its group names "
            + Units.some(distinct.stream().map(String::valueOf).toList()));
    return named[0];
  }

  /** The all-to-all in which operand {@code r} goes to rank {@code r}. */
  private void exchangeOperands(Group group, List<ArrayValue> inputs, List<ArrayValue> result) {
    ArrayShape each = result.getFirst().shape();
    require(
        inputs.size() == group.size()
            && result.size() == group.size()
            && Stream.concat(inputs.stream(), result.stream())
                .allMatch(array -> array.shape().withoutLayout().equals(each.withoutLayout())),
        "operands and results of one shape, one for each of the "
            + group.size()
            + " devices of its group");
    long bytes = ArrayValue.storageBytes(each);
    MemorySegment packed = Staging.bytes(bytes * group.size());
    MemorySegment received = Staging.bytes(bytes * group.size());
    for (int peer = 0; peer < group.size(); peer++) {
      packed.asSlice(peer * bytes).copyFrom(inputs.get(peer).withLayoutOf(each).data());
    }
    group.allToAll(packed, received);
    for (int peer = 0; peer < group.size(); peer++) {
      Payload.store(
          ArrayValue.of(each, received.asSlice(peer * bytes, bytes)),
          result.subList(peer, peer + 1));
    }
  }

  private void requireFit(int members, ArrayShape input, ArrayShape output) {
    boolean gathers = operation.opcode() == Opcode.ALL_GATHER;
    boolean scatters = operation.opcode() == Opcode.REDUCE_SCATTER;
    boolean splits = gathers || scatters || operation.opcode() == Opcode.ALL_TO_ALL;
    boolean fits =
        input.type() == output.type()
            && input.rank() == output.rank()
            && (splits ? dimension >= 0 && dimension < input.rank() : dimension < 0);
    for (int d = 0; fits && d < input.rank(); d++) {
      long whole = (gathers ? output : input).dimensions().get(d);
      long part = (gathers ? input : output).dimensions().get(d);
      fits =
          d != dimension
              ? whole == part
              : whole % members == 0 && whole == part * (gathers || scatters ? members : 1);
    }
    if (!fits) {
      require(
          false, "shapes that suit a group of " + members + ", not " + input + " and " + output);
    }
  }

  private void require(boolean holds, String what) {
    if (!holds) {
      throw new InvalidInputException(operation.position(), operation + " needs " + what);
    }
  }
}
