package dev.dovetail.simulate;

import dev.dovetail.plan.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device's place in its program, or in one that an async call has spawned. */
final class Strand {
  final Device device;

  /** The call that it runs; null for the device's own program, on the compute stream. */
  final @Nullable Task call;

  final List<Level> stack = new ArrayList<>();

  /** What it has queued and not yet waited for, oldest first. */
  final Map<Site, ArrayDeque<Task>> unawaited = new LinkedHashMap<>();

  @Nullable Task awaited;
  double blockedMicros;

  /** Its entry in the agenda, while it pauses between two iterations; otherwise 0. */
  long ticket;

  double resumeMicros;

  /** A position in a loop's body, or in the whole program. */
  static final class Level {
    final Command.@Nullable Repeat loop;
    final List<Command> body;
    int next;
    long iteration;
    @Nullable SteadyState watch;

    Level(Command.@Nullable Repeat loop, List<Command> body) {
      this.loop = loop;
      this.body = body;
    }

    /** The iterations after this one. */
    long iterationsLeft() {
      return loop == null ? 0 : loop.count() - 1 - iteration;
    }
  }

  Strand(Device device, @Nullable Task call, List<Command> program) {
    this.device = device;
    this.call = call;
    stack.add(new Level(null, program));
  }

  /** Removes the oldest work that a site has queued; null if there is none. */
  @Nullable Task take(Site start) {
    ArrayDeque<Task> tasks = unawaited.get(start);
    if (tasks != null && tasks.size() == 1) {
      unawaited.remove(start);
    }
    return tasks == null ? null : tasks.remove();
  }

  /** Removes the oldest send or receive that a done can end; null if there is none. */
  @Nullable Task takeCarried(Site done) {
    Task oldest = null;
    for (ArrayDeque<Task> tasks : unawaited.values()) {
      Task first = tasks.getFirst();
      if ((oldest == null || first.serial < oldest.serial)
          && Step.carries(first.site.step(), done.step())) {
        oldest = first;
      }
    }
    return oldest == null ? null : take(oldest.site);
  }
}
