package dev.dovetail.simulate;

/** Something that takes time in a {@link Stretch}. It begins so long after the stretch does. */
public sealed interface Span {
  ThunkRef site();

  double beginMicros();

  double micros();

  /** The same span, begun at another time and taking so many times as long. */
  Span moved(double newBeginMicros, double factor);

  /** A kernel, a collective or a copy, in one of the {@link Lanes}. */
  record Busy(ThunkRef site, int lane, double beginMicros, double micros) implements Span {
    @Override
    public Span moved(double newBeginMicros, double factor) {
      return new Busy(site, lane, newBeginMicros, micros * factor);
    }
  }

  /** The compute stream waits for the work of the site. */
  record Stall(ThunkRef site, double beginMicros, double micros) implements Span {
    @Override
    public Span moved(double newBeginMicros, double factor) {
      return new Stall(site, newBeginMicros, micros * factor);
    }
  }

  /** A loop, all of whose iterations are alike. */
  record Loop(ThunkRef site, double beginMicros, long trips, Stretch iteration) implements Span {
    @Override
    public double micros() {
      return trips * iteration.micros();
    }

    @Override
    public Span moved(double newBeginMicros, double factor) {
      return new Loop(
          site, newBeginMicros, trips, factor == 1 ? iteration : iteration.moved(0, factor));
    }
  }
}
