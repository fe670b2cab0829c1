package dev.dovetail.simulate;

import dev.dovetail.plan.Thunk;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A device's place in its program, and what its compute stream waits for. */
final class Strand extends Agenda.Item {
  final TimedDevice device;

  final List<Level> stack = new ArrayList<>();

  /** What it has queued and not yet waited for, oldest first. */
  final Map<ThunkRef, ArrayDeque<TimedTask>> unawaited = new LinkedHashMap<>();

  @Nullable TimedTask awaited;
  double blockedMicros;

  /** A position in a loop's body, or in the whole program. */
  static final class Level {
    final Command.@Nullable Repeat loop;
    final List<Command> body;
    int next;
    long iteration;
    @Nullable LoopSkipper watch;

    Level(Command.@Nullable Repeat loop, List<Command> body) {
      this.loop = loop;
      this.body = body;
    }

    /** The iterations after this one. */
    long iterationsLeft() {
      return loop == null ? 0 : loop.count() - 1 - iteration;
    }
  }

  Strand(TimedDevice device, List<Command> program) {
    this.device = device;

    stack.add(new Level(null, program));
  }

  /** Removes the oldest work that a site has queued; null if there is none. */
  private @Nullable TimedTask takeOldest(ThunkRef start) {
    ArrayDeque<TimedTask> tasks = unawaited.get(start);
    if (tasks != null && tasks.size() == 1) {
      unawaited.remove(start);
    }
    return tasks == null ? null : tasks.remove();
  }

  /** Removes the oldest send or receive that a done can end; null if there is none. */
  private @Nullable TimedTask takeCarried(ThunkRef done) {
    TimedTask oldest = null;
    for (ArrayDeque<TimedTask> tasks : unawaited.values()) {
      TimedTask first = tasks.getFirst();
      if ((oldest == null || first.serial < oldest.serial)
          && Thunk.carries(first.site.thunk(), done.thunk())) {
        oldest = first;
      }
    }
    return oldest == null ? null : takeOldest(oldest.site);
  }

  /** Removes the work that an await of either kind is for; null if there is none. */
  @Nullable TimedTask take(Command await) {
    return await instanceof Command.AwaitCarried(ThunkRef done)
        ? takeCarried(done)
        : takeOldest(((Command.Await) await).start());
  }
}
