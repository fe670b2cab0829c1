package dev.dovetail.runtime.transport;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The threads of one run, and how many of them can go on. A thread that opens a latch counts its
 * waiters as running before it can itself stop, so the count reaches zero exactly when nothing more
 * can happen: that detects a deadlock at once, with no timer.
 */
public final class Liveness {
  private final ExecutorService threads;
  private final CompletableFuture<Optional<Throwable>> rest = new CompletableFuture<>();

  /** The creator counts as running until it waits for the rest. */
  private final AtomicInteger running = new AtomicInteger(1);

  private final HeapGuard heap = new HeapGuard();

  public Liveness(ExecutorService threads) {
    this.threads = threads;
  }

  /** Something that happens once, and that threads of the run wait for. */
  public final class Latch {
    private final CountDownLatch opened = new CountDownLatch(1);
    private int waiters;

    public synchronized void open() {
      running.addAndGet(waiters);
      waiters = 0;
      opened.countDown();
    }

    public void await() {
      heap.requireRoom();
      synchronized (this) {
        if (opened.getCount() == 0) {
          return;
        }
        waiters++;
      }
      pause();
      try {
        opened.await();
      } catch (InterruptedException e) {
        throw cancelled();
      }
    }
  }

  public Latch newGate() {
    return new Latch();
  }

  /** Starts a thread. If it fails, the run ends. */
  public void spawn(Runnable work) {
    heap.requireRoom();
    running.incrementAndGet();
    threads.execute(() -> {
      try {
        if (!rest.isDone()) {
          work.run();
        }
      } catch (RuntimeException | Error failure) {
        rest.complete(Optional.of(failure));
      }
      pause();
    });
  }

  /**
   * Waits until every thread has ended or waits at a latch, or until one fails; and gives that
   * failure.
   */
  public Optional<Throwable> awaitRest(Optional<Duration> timeout) throws TimeoutException {
    pause();
    try {
      return timeout.isPresent()
          ? rest.get(timeout.get().toNanos(), TimeUnit.NANOSECONDS)
          : rest.get();
    } catch (InterruptedException e) {
      throw cancelled();
    } catch (ExecutionException e) {
      return Optional.of(e);
    }
  }

  /** Interrupts all threads. */
  public void stop() {
    threads.shutdownNow();
  }

  /** What a thread throws when it is interrupted. */
  public static CancellationException cancelled() {
    Thread.currentThread().interrupt();
    return new CancellationException("the run was stopped");
  }

  private void pause() {
    if (running.decrementAndGet() == 0) {
      rest.complete(Optional.empty());
    }
  }
}
