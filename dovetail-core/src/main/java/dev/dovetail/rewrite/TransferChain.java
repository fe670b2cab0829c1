package dev.dovetail.rewrite;

import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/**
 * The names of what a permute has become.
 *
 * <pre>
 * r = collective-permute(x)   =>   t  = after-all()
 *                                  rv = recv(t)
 *                                  s  = send(x, t)
 *                                  rd = recv-done(rv)
 *                                  sd = send-done(s)
 *                                  r  = get-tuple-element(rd), index=0
 * </pre>
 */
record TransferChain(String recv, String send, String recvDone, String sendDone) {
  /** Replaces a permute. In a pipeline-parallel chain the receive ends before the send starts. */
  static TransferChain replace(
      Permute permute,
      Optional<String> pipelineMark,
      boolean pipelineParallel,
      ComputationEditor body,
      ModuleEditor editor) {
    Instruction plain = permute.current(body);
    UnaryOperator<String> name = suffix -> editor.freshName(plain.name() + suffix);
    var chain =
        new TransferChain(
            name.apply("-recv"),
            name.apply("-send"),
            name.apply("-recv-done"),
            name.apply("-send-done"));
    ArrayShape tokenShape = ArrayShape.of(ElementType.TOKEN);
    Shape started = TupleShape.of(plain.shape(), ArrayShape.of(ElementType.U32), tokenShape);
    Instruction token =
        Instruction.of(name.apply("-after-all"), tokenShape, Opcode.AFTER_ALL)
            .withControlPredecessors(plain.controlPredecessors());
    BiFunction<Instruction, List<Key<?>>, Instruction> keeping =
        (instruction, kept) -> {
          Instruction labelled =
              instruction.withAttributes(
                  plain.attributes().stream()
                      .filter(attribute -> kept.stream().anyMatch(key -> key.names(attribute)))
                      .toList());
          return pipelineMark
              .map(mark -> Frontend.SEND_RECV_PIPELINE.set(labelled, mark))
              .orElse(labelled);
        };
    UnaryOperator<Instruction> asDone =
        instruction -> keeping.apply(instruction, List.of(Keys.CHANNEL_ID));
    UnaryOperator<Instruction> asStart =
        instruction -> {
          Instruction start =
              Frontend.SEND_RECV_PAIRS.set(
                  keeping.apply(
                      instruction,
                      List.of(Keys.CHANNEL_ID, Keys.METADATA, Keys.FRONTEND_ATTRIBUTES)),
                  SourceTargetPair.toText(permute.pairs()));
          return pipelineParallel ? onPointToPointStream(start) : start;
        };
    Instruction recv =
        asStart.apply(Instruction.of(chain.recv, started, Opcode.RECV, token.name()));
    Instruction send =
        asStart
            .apply(
                Instruction.of(
                    chain.send, started, Opcode.SEND, plain.operands().getFirst(), token.name()))
            .withControlPredecessors(List.of(pipelineParallel ? chain.recvDone : chain.recv));
    Instruction recvDone =
        asDone
            .apply(
                Instruction.of(
                    chain.recvDone,
                    TupleShape.of(plain.shape(), tokenShape),
                    Opcode.RECV_DONE,
                    chain.recv))
            .withControlPredecessors(pipelineParallel ? List.of() : List.of(chain.send));
    Instruction sendDone =
        asDone
            .apply(Instruction.of(chain.sendDone, tokenShape, Opcode.SEND_DONE, chain.send))
            .withControlPredecessors(List.of(chain.recvDone));
    Instruction result =
        Keys.INDEX.set(
            Instruction.of(
                permute.resultName(), plain.shape(), Opcode.GET_TUPLE_ELEMENT, chain.recvDone),
            0);
    permute.replace(
        body,
        pipelineParallel ? List.of(token, recv, recvDone, send) : List.of(token, recv, send),
        pipelineParallel ? List.of(sendDone, result) : List.of(recvDone, sendDone, result));
    return chain;
  }

  static Instruction onPointToPointStream(Instruction instruction) {
    return Frontend.COLLECTIVE_STREAM.set(instruction, Collectives.POINT_TO_POINT_STREAM);
  }
}
