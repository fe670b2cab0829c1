package dev.dovetail.runtime.transport;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Ends a run while there is still room to end it. The stack of each waiting thread lies on the
 * heap. Were they to fill it, Java would collect garbage for minutes, and then fail in its own
 * scheduler, where no one can catch it. Thread-safe.
 */
final class HeapGuard {
  /** The rest is for unwinding the threads. */
  private static final double USABLE_SHARE = 0.8;

  private static final int CHECK_INTERVAL = 64;

  private final AtomicInteger calls = new AtomicInteger();
  private volatile boolean isFull;

  /** Is called before a thread starts or waits. */
  void requireRoom() {
    if (isFull || (calls.incrementAndGet() % CHECK_INTERVAL == 0 && looksFull() && staysFull())) {
      throw new OutOfMemoryError("the devices' threads fill the heap");
    }
  }

  private synchronized boolean staysFull() {
    if (!isFull && looksFull()) {
      System.gc();
      isFull = looksFull();
    }
    return isFull;
  }

  private static boolean looksFull() {
    Runtime java = Runtime.getRuntime();
    return java.totalMemory() - java.freeMemory() > USABLE_SHARE * java.maxMemory();
  }
}
