package dev.dovetail.util;

import java.util.concurrent.ForkJoinTask;
import java.util.function.Supplier;

/** Work for another core. */
public final class Background {
  private Background() {}

  /** Begins some work. The result waits for it, or does it if no other thread has taken it up. */
  public static <T> Supplier<T> start(Supplier<T> work) {
    return ForkJoinTask.adapt(work::get).fork()::join;
  }
}
