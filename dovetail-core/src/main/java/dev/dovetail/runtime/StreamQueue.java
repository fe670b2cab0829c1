package dev.dovetail.runtime;

import dev.dovetail.runtime.transport.Liveness;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One stream of one device. It has a thread while it has work. */
final class StreamQueue {
  private final Liveness liveness;
  private final Deque<Runnable> queued = new ArrayDeque<>();

  StreamQueue(Liveness liveness) {
    this.liveness = liveness;
  }

  synchronized void add(Runnable work) {
    queued.add(work);
    if (queued.size() == 1) {
      liveness.spawn(() -> drain(work));
    }
  }

  synchronized boolean isEmpty() {
    return queued.isEmpty();
  }

  private void drain(Runnable first) {
    for (Runnable work = first; work != null; work = next()) {
      if (Thread.currentThread().isInterrupted()) {
        throw Liveness.cancelled();
      }
      work.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    queued.remove();
    return queued.peek();
  }
}
