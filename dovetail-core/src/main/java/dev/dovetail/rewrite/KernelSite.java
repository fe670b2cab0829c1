package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.Copies;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One kernel of a computation, seen as a body whose parameters are its operands.
 *
 * @param issueId the kernel, or the start of an async one that only moves data
 * @param resultId the kernel, or that start's done
 * @param operation the plain operation or the fusion
 */
record KernelSite(int issueId, int resultId, Instruction operation, Computation body, Form form) {
  /** What may be done to a body. */
  enum Form {
    /** One operation outside any fusion. */
    PLAIN,
    /** A fusion from which XLA generates code. */
    GENERATED,
    /** A product of cuBLAS's, which a fusion points at slices of its operands or its result. */
    SLICED_CALL
  }

  /** Empty for library kernels, for async work that computes, and for what has a set place. */
  static Optional<KernelSite> at(HloModule module, Computation computation, int id, Uses uses) {
    Instruction issuer = computation.instruction(id);
    if (isPlaced(issuer)) {
      return Optional.empty();
    }
    if (!AsyncOps.isWrapped(issuer)) {
      return of(module, id, id, issuer, computation);
    }
    Computation work = AsyncOps.wrappedComputation(module, issuer);
    List<Uses.Use> ends = uses.of(computation, new Forwarding.Leaf(id, 0), Set.of());
    if (ends.size() != 1
        || ends.getFirst().isReturned()
        || computation.instruction(ends.getFirst().userId()).opcode() != Opcode.ASYNC_DONE
        || AsyncOps.isOnHost(work)
        || !AsyncOps.isOneOperation(work, issuer)) {
      return Optional.empty();
    }
    return of(module, id, ends.getFirst().userId(), work.root(), computation)
        .filter(site -> Copies.onlyMoves(site.body));
  }

  private static Optional<KernelSite> of(
      HloModule module, int issueId, int resultId, Instruction operation, Computation computation) {
    if (operation.opcode() != Opcode.FUSION) {
      List<Instruction> alone =
          AsyncOps.onParameters(
              operation, computation.operandShapes(issueId), i -> operation.name() + ".in" + i);
      var body = new Computation(operation.name(), alone, operation.name(), List.of());
      return Optional.of(new KernelSite(issueId, resultId, operation, body, Form.PLAIN));
    }
    Computation body = module.callees(operation).getFirst();
    if (isGenerated(operation)) {
      return Optional.of(new KernelSite(issueId, resultId, operation, body, Form.GENERATED));
    }
    List<Instruction> work =
        body.instructions().stream().filter(each -> !Copies.computesNoArray(each)).toList();
    return BackendConfig.isDynamicSliceFusion(operation)
            && work.size() == 1
            && isProductOutOfPlace(work.getFirst())
            && body.instructions().stream()
                .filter(TileAccesses::isAccess)
                .allMatch(each -> SliceOffsets.of(each).isPresent())
        ? Optional.of(new KernelSite(issueId, resultId, operation, body, Form.SLICED_CALL))
        : Optional.empty();
  }

  /** Whether the user has given an instruction a place or a stream. */
  static boolean isPlaced(Instruction instruction) {
    return Frontend.SCHEDULING_GROUP.isIn(instruction)
        || Frontend.STREAM_ANNOTATION.isIn(instruction);
  }

  /** Whether an instruction is a fusion whose code follows from its computation alone. */
  static boolean isGenerated(Instruction instruction) {
    return instruction.opcode() == Opcode.FUSION
        && (Keys.FUSION_KIND.of(instruction) == FusionKind.LOOP
            || Keys.FUSION_KIND.of(instruction) == FusionKind.INPUT)
        && !SliceOffsets.isCopyByTable(instruction);
  }

  private static boolean isProductOutOfPlace(Instruction call) {
    return (LibraryCall.of(call) == LibraryCall.MATMUL
            || LibraryCall.of(call) == LibraryCall.SCALED_MATMUL)
        && !Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(call);
  }

  /**
   * Whether a body updates a parameter in place and also reads it. Only XLA can tell that this is
   * safe, so such a body stays as it is.
   */
  static boolean rereads(Computation body, int parameter, Uses uses) {
    List<Uses.Use> all =
        uses.of(
            body,
            new Forwarding.Leaf(body.parameterId(parameter), 0),
            Set.of(Forwarding.SAME_BUFFER));
    return all.size() > 1
        && all.stream()
            .anyMatch(use ->
                !use.isReturned()
                    && use.operand() == 0
                    && (body.instruction(use.userId()).opcode() == Opcode.DYNAMIC_UPDATE_SLICE
                        || body.instruction(use.userId()).opcode() == Opcode.SCATTER));
  }

  /** A name for a kernel that does other work in this one's place. */
  String newName(ModuleEditor editor) {
    return editor.freshName(operation.name() + ".new");
  }

  /** The instructions of the body that give the elements of a multi-output result, or the one. */
  List<String> outputs() {
    return body.root().opcode() == Opcode.TUPLE
        ? body.root().operands()
        : List.of(body.root().name());
  }
}
