package dev.dovetail.eval;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.ControlFlow;
import java.util.Arrays;
import java.util.List;

/** Operations that run whole computations. A fusion of any kind means what its computation does. */
final class Calls {
  private Calls() {}

  static Kernel call(Kernels kernels, Signature signature) {
    Shape shape = signature.instruction().shape();
    Computation callee = kernels.module().callees(signature.instruction()).getFirst();
    Routine routine = routine(kernels, signature, callee, signature.operands(), shape);
    LaneProgram fused =
        Mapping.lieAlike(shape.leaves())
            ? LaneCompiler.elementwise(kernels, callee, shape.leaves().getFirst().dimensions())
            : null;
    return fused != null
        ? Plumbing.onArrays(signature, new Mapping(signature, fused))
        : Plumbing.withNewStorage((operands, surroundings) ->
            Plumbing.conform(routine.run(operands, surroundings), shape));
  }

  static Kernel loop(Kernels kernels, Signature signature) {
    Shape shape = signature.instruction().shape();
    Plumbing.requireSameTypes(signature, shape, signature.operands().getFirst());
    Routine condition =
        routine(
            kernels,
            signature,
            kernels.callee(signature, Keys.CONDITION),
            signature.operands(),
            ArrayShape.of(ElementType.PRED));
    Routine body =
        routine(
            kernels, signature, kernels.callee(signature, Keys.BODY), signature.operands(), shape);
    var claims = new LoopClaims(signature.instruction());
    return Plumbing.withNewStorage((operands, surroundings) -> {
      Value[] state = {operands[0]};
      for (long iteration = 0; ; iteration++) {
        Surroundings within = surroundings.within(iteration);
        boolean holds = ((ArrayValue) condition.run(state, within)).longAt(0) != 0;
        claims.compare(state[0], holds, within);
        if (claims.trips().isPresent() ? iteration >= claims.trips().getAsLong() : !holds) {
          return Plumbing.conform(state[0], shape);
        }
        state[0] = body.run(state, within);
      }
    });
  }

  static Kernel conditional(Kernels kernels, Signature signature) {
    Shape shape = signature.instruction().shape();
    List<Computation> callees = kernels.module().callees(signature.instruction());
    var branches = new Routine[callees.size()];
    Arrays.setAll(
        branches,
        i ->
            routine(
                kernels,
                signature,
                callees.get(i),
                List.of(signature.operands().get(i + 1)),
                shape));
    boolean isBoolean = signature.operand(0).type() == ElementType.PRED && branches.length == 2;
    ElementType selectorType = isBoolean ? ElementType.PRED : ElementType.S32;
    signature.requireScalar(0, selectorType);
    return Plumbing.withNewStorage((operands, surroundings) -> {
      long selector = ((ArrayValue) operands[0]).longAt(0);
      int taken = ControlFlow.branchTaken(selectorType, selector, branches.length);
      return Plumbing.conform(
          branches[taken].run(new Value[] {operands[taken + 1]}, surroundings), shape);
    });
  }

  private static Routine routine(
      Kernels kernels,
      Signature signature,
      Computation callee,
      List<Shape> arguments,
      Shape result) {
    var routine = new Routine(kernels, callee);
    Plumbing.requireSameTypes(
        signature, new TupleShape(routine.parameterShapes()), new TupleShape(arguments));
    Plumbing.requireSameTypes(signature, result, routine.resultShape());
    return routine;
  }
}
