package dev.dovetail.rewrite;

import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.SendRecv;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the collective-permutes of loops into {@link TransferChain}s. The first candidate puts the
 * collectives that conflict with those after them, as XLA does. The second leaves each where it is.
 */
public record PermuteDecomposer(Decomposable wanted) implements Pass {
  @Override
  public Stream<Candidate> propose(Plan plan) {
    var editor = new ModuleEditor(plan.module());
    Map<String, Loop> loops = Decomposable.loopsByBody(plan);
    var chains = new HashMap<String, List<TransferChain>>();
    var remarks = new ArrayList<Candidate.Remark>();
    for (Block block : plan.blocks()) {
      Computation body = block.computation();
      chains.put(body.name(), decompose(body, loops.get(body.name()), editor, remarks::add));
    }
    if (chains.values().stream().allMatch(List::isEmpty)) {
      return Stream.of(new Candidate(plan.module(), remarks));
    }
    var ordering =
        new TransferOrdering(plan.withModule(editor.result()), chains, wanted.pipelineParallel());
    return Stream.of(true, false).map(mayMove -> new Candidate(ordering.apply(mayMove), remarks));
  }

  private List<TransferChain> decompose(
      Computation body,
      @Nullable Loop loop,
      ModuleEditor editor,
      Consumer<Candidate.Remark> report) {
    List<Permute> permutes = Permute.in(editor.original(), body);
    var obstacles = new HashMap<Integer, String>();
    permutes.forEach(permute ->
        wanted
            .obstacle(permute, body, loop)
            .or(() -> Decomposable.shapeObstacle(permute))
            .ifPresent(why -> obstacles.put(permute.startId(), why)));
    List<Permute> chosen =
        permutes.stream().filter(permute -> !obstacles.containsKey(permute.startId())).toList();
    if (wanted.pipelineParallel() && !chosen.isEmpty()) {
      Permute widest =
          Collections.max(chosen, Comparator.comparingInt(permute -> permute.pairs().size()));
      chosen.forEach(permute ->
          obstacles.put(
              permute.startId(),
              "pipeline-parallel mode takes only the permute with the most pairs"));
      obstacles.remove(widest.startId());
      chosen = List.of(widest);
    }
    Map<Integer, String> marks = loop == null ? Map.of() : pipelineMarks(chosen, loop);
    var chains = new ArrayList<TransferChain>();
    for (Permute permute : permutes) {
      String name = permute.plain().name();
      if (obstacles.containsKey(permute.startId())) {
        report.accept(
            new Candidate.Remark(name, false, "left whole: " + obstacles.get(permute.startId())));
        continue;
      }
      Optional<String> mark = Optional.ofNullable(marks.get(permute.startId()));
      var chain =
          TransferChain.replace(
              permute, mark, wanted.pipelineParallel(), editor.edit(body.name()), editor);
      chains.add(chain);
      report.accept(
          new Candidate.Remark(
              name,
              true,
              "now "
                  + chain.recv()
                  + " and "
                  + chain.send()
                  + mark.map(stream -> ", marked for pipeline " + stream).orElse("")
                  + (Frontend.SEND_RECV_VALIDATION.isIn(permute.plain())
                      ? "; outside its validation windows it gives zeros"
                      : "")));
    }
    return chains;
  }

  /** The first chain that sends loop state is marked; so is a second that closes a ring with it. */
  private static Map<Integer, String> pipelineMarks(List<Permute> chosen, Loop loop) {
    List<Permute> candidates =
        chosen.stream()
            .filter(permute ->
                permute.sendsState(loop, 0)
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
}
