package dev.dovetail.simulate;

import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** The simulator's clock, and what is due on it. */
final class Agenda {
  private final PriorityQueue<Entry> entries = new PriorityQueue<>();
  private double nowMicros;
  private long serial;

  /** Something that can be due: the end of some work, or of a strand's pause. */
  abstract static sealed class Item permits JointWork, Strand {
    /** The one entry of it that counts, as it may have been entered again; 0 if there is none. */
    private long ticket;

    private double dueMicros;

    boolean isDue() {
      return ticket != 0;
    }

    double dueMicros() {
      return dueMicros;
    }
  }

  /** Those at the same time go in the order in which they were entered. */
  private record Entry(double micros, long ticket, Item item) implements Comparable<Entry> {
    @Override
    public int compareTo(Entry other) {
      return micros != other.micros
          ? Double.compare(micros, other.micros)
          : Long.compare(ticket, other.ticket);
    }
  }

  double nowMicros() {
    return nowMicros;
  }

  /** A number that is larger than any before it, and so tells what happened first. */
  long nextSerial() {
    return ++serial;
  }

  /** Enters an item, in place of any earlier entry of it. */
  void enter(Item item, double micros) {
    item.ticket = nextSerial();
    item.dueMicros = micros;
    entries.add(new Entry(micros, item.ticket, item));
  }

  void cancel(Item item) {
    item.ticket = 0;
  }

  /** Moves the clock to the next item, and returns that; null if nothing is due. */
  @Nullable Item next() {
    for (Entry entry = entries.poll(); entry != null; entry = entries.poll()) {
      if (entry.item.ticket == entry.ticket) {
        entry.item.ticket = 0;
        nowMicros = entry.micros;
        return entry.item;
      }
    }
    return null;
  }
}
