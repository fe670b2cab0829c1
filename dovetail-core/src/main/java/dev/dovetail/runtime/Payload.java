package dev.dovetail.runtime;

import dev.dovetail.collective.Collectives;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Evaluator;
import dev.dovetail.eval.Surroundings;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.runtime.transport.Appointment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** What an instruction that communicates, or that runs on another stream, does. */
sealed interface Payload permits Payload.Body, Exchange {
  /** The shape of the data that it produces. */
  Shape shape();

  /** Fills the arrays of the result. */
  void run(List<Value> operands, List<ArrayValue> result, Setting setting);

  /** The device on which work runs, and its appointments by the name of the operation. */
  record Setting(
      Evaluator evaluator, Surroundings surroundings, Function<String, Appointment> appointments) {}

  /** The work of a start, a collective or a fusion that holds one. Reports what cannot be run. */
  static Payload of(
      HloModule module,
      Evaluator evaluator,
      Computation computation,
      int id,
      BiConsumer<Instruction, String> unsupported) {
    Instruction instruction = computation.instruction(id);
    if (AsyncOps.isWrapped(instruction)) {
      return Body.of(
          module, evaluator, AsyncOps.wrappedComputation(module, instruction), unsupported);
    }
    Instruction plain = AsyncOps.work(module, instruction);
    if (plain.opcode() == Opcode.FUSION || plain.opcode() == Opcode.CALL) {
      return Body.of(module, evaluator, module.callees(plain).getFirst(), unsupported);
    }
    if (plain.opcode() == Opcode.SEND
        || plain.opcode() == Opcode.RECV
        || Collectives.within(module, plain).contains(plain)) {
      return Exchange.of(module, evaluator, plain, computation.operandShapes(id), unsupported);
    }
    return Body.of(module, evaluator, alone(plain, computation.operandShapes(id)), unsupported);
  }

  /** Copies a value into arrays that may have other layouts. */
  static void store(Value value, List<ArrayValue> result) {
    List<ArrayValue> leaves = value.leaves();
    for (int leaf = 0; leaf < result.size(); leaf++) {
      if (!leaves.get(leaf).data().equals(result.get(leaf).data())) {
        result
            .get(leaf)
            .data()
            .copyFrom(leaves.get(leaf).withLayoutOf(result.get(leaf).shape()).data());
      }
    }
  }

  private static Computation alone(Instruction plain, List<Shape> operands) {
    return new Computation(
        plain.name(),
        AsyncOps.onParameters(plain, operands, i -> plain.name() + ".operand." + i),
        plain.name(),
        List.of());
  }

  /**
   * A computation whose instructions run one after another: a start's one operation, or a fusion.
   */
  record Body(Computation computation, Map<Integer, Payload> inner) implements Payload {
    static Body of(
        HloModule module,
        Evaluator evaluator,
        Computation computation,
        BiConsumer<Instruction, String> unsupported) {
      var inner = new HashMap<Integer, Payload>();
      for (int id = 0; id < computation.size(); id++) {
        Instruction instruction = computation.instruction(id);
        if (!instruction.opcode().isStart() && !Collectives.within(module, instruction).isEmpty()) {
          inner.put(id, Payload.of(module, evaluator, computation, id, unsupported));
        } else {
          evaluator
              .unsupported(computation, id)
              .ifPresent(why -> unsupported.accept(instruction, why));
        }
      }
      return new Body(computation, inner);
    }

    @Override
    public Shape shape() {
      return computation.root().shape();
    }

    @Override
    public void run(List<Value> arguments, List<ArrayValue> result, Setting setting) {
      var values = new ArrayList<Value>();
      for (int id = 0; id < computation.size(); id++) {
        Instruction instruction = computation.instruction(id);
        List<Value> operands =
            Arrays.stream(computation.operandIds(id)).mapToObj(values::get).toList();
        Payload work = inner.get(id);
        if (work != null) {
          List<ArrayValue> produced =
              id == computation.rootId() ? result : Value.zeros(work.shape()).leaves();
          work.run(operands, produced, setting);
          values.add(Value.of(instruction.shape(), produced));
        } else if (instruction.opcode() == Opcode.PARAMETER) {
          values.add(arguments.get(instruction.parameterNumber()));
        } else {
          values.add(setting.evaluator.evaluate(computation, id, operands, setting.surroundings));
        }
      }
      store(values.get(computation.rootId()), result);
    }
  }
}
