package dev.dovetail.check;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.follow.Meeting;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Finding;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Describes where devices are, folding like ones into ranges. */
final class Whereabouts {
  private static final int MAX_RANGES = 16;

  private final Map<HloModule, SourceLines> lines = new HashMap<>();

  private final IntFunction<IntStream> standsFor;

  Whereabouts(IntFunction<IntStream> standsFor) {
    this.standsFor = standsFor;
  }

  Finding.Site of(Plan plan, Block block, int id, IntStream devices) {
    return site(plan, block, id, ranges(devices), -1, "");
  }

  Finding.Site of(Task task) {
    return of(List.of(task), "");
  }

  /** Waiting tasks, one site for each instruction and iteration. */
  List<Finding.Site> ofWaiting(List<Task> tasks) {
    return tasks.stream()
        .collect(
            Collectors.groupingBy(
                task -> List.of(task.issue.operation(), task.iteration),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .map(alike -> {
          var seen = new HashSet<Meeting>();
          return of(
              alike,
              ranges(
                  alike.stream()
                      .filter(task -> seen.addAll(task.openMeetings()))
                      .flatMapToInt(Task::awaitedDevices)
                      .distinct()
                      .flatMap(standsFor)));
        })
        .toList();
  }

  private Finding.Site of(List<Task> alike, String waitingFor) {
    Operation operation = alike.getFirst().issue.operation();
    return site(
        operation.plan(),
        operation.block(),
        operation.id(),
        ranges(alike.stream().mapToInt(task -> task.device).distinct().flatMap(standsFor)),
        alike.getFirst().iteration,
        waitingFor);
  }

  private Finding.Site site(
      Plan plan, Block block, int id, String devices, long iteration, String waitingFor) {
    Instruction instruction = block.thunk(id).instruction();
    String source =
        lines.computeIfAbsent(plan.module(), SourceLines::new).nearest(block.computation(), id);
    return new Finding.Site(
        devices,
        instruction.name(),
        AsyncOps.work(plan.module(), instruction).opcodeText(),
        iteration,
        source.isEmpty()
            ? new Position(instruction.position().file(), instruction.position().line(), 0)
                .toString()
            : source,
        waitingFor);
  }

  /** As {@code 0-3,8}, and {@code 0-62 step 2} for an even stride. */
  static String ranges(IntStream devices) {
    int[] ids = devices.distinct().sorted().toArray();
    var parts = new ArrayList<String>();
    for (int from = 0; from < ids.length; ) {
      int stride = from + 1 < ids.length ? ids[from + 1] - ids[from] : 1;
      int to = from;
      while (to + 1 < ids.length && ids[to + 1] - ids[to] == stride) {
        to++;
      }
      to = stride > 1 && to - from < 3 ? from : to;
      parts.add(
          to == from
              ? String.valueOf(ids[from])
              : ids[from] + "-" + ids[to] + (stride > 1 ? " step " + stride : ""));
      from = to + 1;
    }
    return parts.size() > MAX_RANGES
        ? String.join(",", parts.subList(0, MAX_RANGES)) + ",... (" + ids.length + " in all)"
        : String.join(",", parts);
  }
}
