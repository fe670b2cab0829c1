package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.rewrite.TileAccesses.Access;
import dev.dovetail.rewrite.Uses.Use;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds the arrays of a computation that only carry tiles from their writers to their readers. */
final class Stacks {
  private static final Set<Forwarding> NAMES =
      EnumSet.of(Forwarding.ELEMENT, Forwarding.SAME_BUFFER, Forwarding.SAME_VALUE);

  private final Computation computation;
  private final Uses uses;
  private final TileAccesses accesses;
  private final KnownIntegers integers;
  private final Set<Use> followed = new HashSet<>();

  /** An access to a stack, with the write that each tile that it reads comes from. */
  record Step(Access access, List<Access> sources) {}

  /** All that is done to one array, from its first write on. */
  record Stack(long bytes, List<Step> steps) {}

  private Stacks(HloModule module, Computation computation) {
    this.computation = computation;
    uses = new Uses();
    accesses = new TileAccesses(module, uses);
    integers = new KnownIntegers(module, computation);
  }

  /** Those whose kernels can all do without them. */
  static List<Stack> in(HloModule module, Computation computation) {
    return new Stacks(module, computation).find();
  }

  /** The steps of some stacks, by the ids of their kernels and then by operand. */
  static Collection<List<Step>> byKernel(List<Stack> stacks) {
    return stacks.stream()
        .flatMap(stack -> stack.steps.stream())
        .sorted(Comparator.comparingInt(step -> step.access.operand()))
        .collect(Collectors.groupingBy(Stacks::kernelId, TreeMap::new, Collectors.toList()))
        .values();
  }

  private static int kernelId(Step step) {
    return step.access.kernel().issueId();
  }

  private List<Stack> find() {
    var stacks = new ArrayList<Stack>();
    for (int id = 0; id < computation.size(); id++) {
      if (accesses.updates(computation.instruction(id))) {
        for (int operand = 0; operand < computation.instruction(id).operands().size(); operand++) {
          var use = new Use(id, operand, 0);
          if (!followed.contains(use)) {
            follow(use).ifPresent(stacks::add);
          }
        }
      }
    }
    // A stack that stays can hold back another, with which it shares a kernel.
    for (boolean goesOn = true; goesOn; ) {
      Set<Integer> stuck =
          byKernel(stacks).stream()
              .filter(steps -> !canDoWithout(steps))
              .map(steps -> kernelId(steps.getFirst()))
              .collect(Collectors.toSet());
      goesOn =
          stacks.removeIf(
              stack -> stack.steps.stream().anyMatch(step -> stuck.contains(kernelId(step))));
    }
    return stacks;
  }

  private Optional<Stack> follow(Use first) {
    var steps = new ArrayList<Step>();
    var writers = new HashMap<Tile, Access>();
    Tile model = null;
    for (List<Use> next = List.of(first); !next.isEmpty(); ) {
      Access writer = null;
      for (Use use : next) {
        followed.add(use);
        Access access = accesses.of(computation, use, integers).orElse(null);
        if (access == null
            || !writers.keySet().containsAll(access.read())
            || (writer != null && access.written().isPresent())) {
          return Optional.empty();
        }
        steps.add(
            new Step(
                access,
                access.read().stream().map(tile -> requireNonNull(writers.get(tile))).toList()));
        writer = access.written().isPresent() ? access : writer;
      }
      if (writer == null) {
        break;
      }
      Tile tile = writer.written().orElseThrow();
      model = model == null ? tile : model;
      if (!tile.isLike(model)) {
        return Optional.empty();
      }
      writers.put(tile, writer);
      next = uses.of(computation, writer.result(), NAMES);
    }
    Shape shape = computation.operandShapes(first.userId()).get(first.operand());
    return writers.isEmpty() ? Optional.empty() : Optional.of(new Stack(shape.byteSize(), steps));
  }

  /** Whether a kernel is still one that XLA can emit, once these of its operands have gone. */
  private boolean canDoWithout(List<Step> steps) {
    KernelSite kernel = steps.getFirst().access.kernel();
    Computation body = kernel.body();
    var gone = new BitSet();
    var operands = new BitSet();
    for (Step step : steps) {
      operands.set(step.access.operand());
      step.access.slicing().sliceIds().forEach(gone::set);
      step.access.written().ifPresent(_ -> gone.set(step.access.slicing().updateId()));
    }
    if (Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(kernel.operation())
        && !Alias.declared(kernel.operation(), computation.operandShapes(kernel.issueId())).stream()
            .allMatch(alias -> operands.get(alias.input()))) {
      return false;
    }
    if (IntStream.range(0, body.parameterCount())
        .anyMatch(
            parameter -> !operands.get(parameter) && KernelSite.rereads(body, parameter, uses))) {
      return false;
    }
    if (kernel.form() == KernelSite.Form.SLICED_CALL) {
      return IntStream.range(0, body.size())
          .allMatch(id ->
              gone.get(id)
                  || !(TileAccesses.isAccess(body.instruction(id))
                      || body.instruction(id).opcode() == Opcode.COPY));
    }
    return kernel.outputs().size() == 1
        || steps.stream().allMatch(step -> step.access.written().isEmpty())
        || givesLikeArrays(kernel, gone);
  }

  /** A loop with several outputs writes an element of each, so they have to be of one size. */
  private static boolean givesLikeArrays(KernelSite kernel, BitSet gone) {
    Computation body = kernel.body();
    var origins = new BitSet();
    for (String output : kernel.outputs()) {
      int id = body.idOf(output);
      while (body.instruction(id).opcode() == Opcode.BITCAST
          || (gone.get(id) && body.instruction(id).opcode() == Opcode.DYNAMIC_UPDATE_SLICE)) {
        id = body.operandId(id, gone.get(id) ? 1 : 0);
      }
      if (origins.get(id)
          || !(body.instruction(id).shape() instanceof ArrayShape)
          || body.instruction(id).opcode() == Opcode.DYNAMIC_UPDATE_SLICE) {
        return false;
      }
      origins.set(id);
    }
    return origins.stream()
            .mapToLong(id -> ((ArrayShape) body.instruction(id).shape()).elementCount())
            .distinct()
            .count()
        == 1;
  }
}
