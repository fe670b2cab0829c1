package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.collective.SendRecv;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.NameSupply;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Hazards;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Decomposition;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Decides which collective-permutes become sends and receives, and rewrites them. */
public final class PermuteDecomposer {
  private final Settings settings;
  private final DeviceGrid grid;
  private final NameSupply names;
  private final Map<String, Long> loopsByBody;
  private final List<Decomposition.Permute> report = new ArrayList<>();
  private final Map<String, List<TransferChain>> chains = new HashMap<>();

  /** What to decompose. No execution threads means all. */
  public record Settings(
      long thresholdBytes,
      boolean pipelineParallel,
      boolean splitCycles,
      Set<String> executionThreads) {}

  /** The new module, and what happened to each permute. */
  public record Result(HloModule module, List<Decomposition.Permute> permutes) {}

  private PermuteDecomposer(HloModule module, DeviceGrid grid, Settings settings) {
    this.settings = settings;
    this.grid = grid;
    names = NameSupply.of(module);
    loopsByBody =
        module.computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .filter(instruction -> instruction.opcode() == Opcode.WHILE)
            .collect(
                Collectors.groupingBy(
                    loop -> loop.calledComputations().getLast(), Collectors.counting()));
  }

  public static Result apply(HloModule module, DeviceGrid grid, Settings settings) {
    var pass = new PermuteDecomposer(module, grid, settings);
    var splitter = new CycleSplitter(module, pass.names, grid);
    HloModule split =
        settings.splitCycles
            ? eachRunning(module, body -> pass.split(module, body, splitter))
            : module;
    HloModule expanded = eachRunning(split, body -> pass.decompose(split, body));
    return new Result(pass.ordered(expanded), List.copyOf(pass.report));
  }

  private static HloModule eachRunning(HloModule module, UnaryOperator<Computation> rewrite) {
    Set<Computation> running = Set.copyOf(ControlFlow.computations(module));
    return module.withComputations(
        module.computations().stream()
            .map(computation ->
                running.contains(computation) ? rewrite.apply(computation) : computation)
            .toList());
  }

  private Computation split(HloModule module, Computation body, CycleSplitter splitter) {
    var editor = new BodyEditor(body);
    for (Permute permute : Permute.in(module, body)) {
      boolean separate = permute.plain().operands().size() == permute.plain().shape().leafCount();
      if (separate
          && obstacle(permute, body).isEmpty()
          && (permute.plain().operands().size() > 1 || !permute.backEdges().isEmpty())) {
        report.add(
            new Decomposition.Permute(
                permute.plain().name(),
                false,
                "split into " + String.join(", ", splitter.split(permute, editor))));
      }
    }
    return editor.result();
  }

  private Computation decompose(HloModule module, Computation body) {
    List<Permute> permutes = Permute.in(module, body);
    var obstacles = new HashMap<Integer, String>();
    permutes.forEach(permute ->
        obstacle(permute, body)
            .or(() -> shapeObstacle(permute))
            .ifPresent(why -> obstacles.put(permute.startId(), why)));
    List<Permute> eligible =
        permutes.stream().filter(permute -> !obstacles.containsKey(permute.startId())).toList();
    List<Permute> chosen =
        settings.pipelineParallel
            ? eligible.stream()
                .reduce((a, b) -> b.pairs().size() > a.pairs().size() ? b : a)
                .stream()
                .toList()
            : eligible;
    Map<Integer, String> marks = pipelineMarks(chosen, body);
    var editor = new BodyEditor(body);
    for (Permute permute : permutes) {
      String name = permute.plain().name();
      if (chosen.contains(permute)) {
        Optional<String> mark = Optional.ofNullable(marks.get(permute.startId()));
        TransferChain chain =
            TransferChain.replace(permute, mark, settings.pipelineParallel, editor, names);
        chains.computeIfAbsent(body.name(), _ -> new ArrayList<>()).add(chain);
        report.add(
            new Decomposition.Permute(
                name,
                true,
                "now "
                    + chain.recv()
                    + " and "
                    + chain.send()
                    + mark.map(stream -> ", marked for pipeline " + stream).orElse("")));
      } else {
        report.add(
            new Decomposition.Permute(
                name,
                false,
                "left whole: "
                    + obstacles.getOrDefault(
                        permute.startId(),
                        "pipeline-parallel mode takes only the permute with the most pairs")));
      }
    }
    return editor.result();
  }

  /** Why not, apart from what splitting can mend. */
  private Optional<String> obstacle(Permute permute, Computation body) {
    Instruction plain = permute.plain();
    if (!settings.executionThreads.isEmpty()
        && !settings.executionThreads.contains(body.executionThread())) {
      return Optional.of("it runs on the execution thread '" + body.executionThread() + "'");
    }
    if (loopsByBody.getOrDefault(body.name(), 0L) != 1) {
      return Optional.of("it is not in the body of exactly one while loop");
    }
    if (Collectives.channelId(plain).orElse(1) <= 0) {
      return Optional.of("on channel 0 it counts partitions, but a send would count replicas");
    }
    if (permute.pairs().stream().allMatch(pair -> pair.source() == pair.target())) {
      return Optional.of("it moves nothing between devices");
    }
    if (settings.pipelineParallel) {
      return IntStream.range(0, plain.operands().size())
              .anyMatch(operand -> permute.sendsLoopState(body, operand))
          ? Optional.empty()
          : Optional.of("in pipeline-parallel mode it must send an element of the loop's state");
    }
    return plain.shape().byteSize() >= settings.thresholdBytes
        ? Optional.empty()
        : Optional.of("its " + Units.bytes(plain.shape().byteSize()) + " are under the threshold");
  }

  private static Optional<String> shapeObstacle(Permute permute) {
    if (permute.plain().operands().size() != 1
        || !(permute.plain().shape() instanceof ArrayShape)) {
      return Optional.of(
          permute.plain().attribute("slice_sizes").isPresent()
              ? "it updates its result in place"
              : "it does not have exactly one array operand (--split-cycles separates several)");
    }
    return permute.backEdges().isEmpty()
        ? Optional.empty()
        : Optional.of("its pairs hold a cycle (--split-cycles cuts it)");
  }

  /** The first chain that sends loop state is marked; so is a second that closes a ring with it. */
  private static Map<Integer, String> pipelineMarks(List<Permute> chosen, Computation body) {
    List<Permute> candidates =
        chosen.stream()
            .filter(permute ->
                permute.sendsLoopState(body, 0)
                    && SendRecv.mayPipelineChannel(
                        Collectives.channelId(permute.plain()).orElse(0)))
            .toList();
    for (Permute second : candidates.stream().skip(1).toList()) {
      Permute first = candidates.getFirst();
      if (isRing(first.pairs(), second.pairs()) || isRing(second.pairs(), first.pairs())) {
        boolean firstIsBack = isRing(first.pairs(), second.pairs());
        return Map.of(
            first.startId(), firstIsBack ? "0" : "1", second.startId(), firstIsBack ? "1" : "0");
      }
    }
    return candidates.isEmpty() ? Map.of() : Map.of(candidates.getFirst().startId(), "0");
  }

  /** Whether one back edge and a chain make a forward or a backward ring over 0 to n-1. */
  private static boolean isRing(List<SourceTargetPair> back, List<SourceTargetPair> chain) {
    int last = chain.size();
    boolean forward = back.equals(List.of(new SourceTargetPair(last, 0)));
    return (forward || back.equals(List.of(new SourceTargetPair(0, last))))
        && Set.copyOf(chain)
            .equals(
                IntStream.range(0, last)
                    .mapToObj(i ->
                        forward ? new SourceTargetPair(i, i + 1) : new SourceTargetPair(i + 1, i))
                    .collect(Collectors.toSet()));
  }

  private HloModule ordered(HloModule module) {
    if (chains.isEmpty()) {
      return module;
    }
    var hazards = new HashMap<Computation, Adjacency.Builder>();
    Hazards.find(
        new Dataflow(module),
        (computation, earlier, later) ->
            hazards.computeIfAbsent(computation, _ -> new Adjacency.Builder()).add(later, earlier));
    Map<Computation, Block> blocks =
        Plan.of(module, grid, 1).blocks().stream()
            .collect(Collectors.toMap(Block::computation, block -> block));
    return eachRunning(
        module,
        body ->
            !chains.containsKey(body.name())
                ? body
                : TransferOrdering.apply(
                    requireNonNull(blocks.get(body)),
                    chains.getOrDefault(body.name(), List.of()),
                    hazards.getOrDefault(body, new Adjacency.Builder()),
                    settings.pipelineParallel));
  }
}
