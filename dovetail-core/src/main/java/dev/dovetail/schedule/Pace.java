package dev.dovetail.schedule;

import java.util.List;

/**
 * How far a {@link Pacer} strays from a block's own order. Distances are times of kernels in that
 * order, in units of a few typical kernels.
 *
 * @param reach how far ahead it looks for kernels that can fill a wait
 * @param delay for how long it saves up kernels that nothing urgent needs, to fill waits with
 * @param lead how far ahead of its use a gather that needs no real work is started
 * @param thrift the shortest wait that a kernel is spent on ahead of its turn, as a share of its
 *     length
 * @param yields whether work that has time enough only joins a stream that is about to fall idle,
 *     which keeps the stream free for urgent work
 */
public record Pace(double reach, double delay, double lead, double thrift, boolean yields) {
  public static final Pace USUAL =
      new Pace(
          d("reach", 4), d("delay", 4), d("lead", 2), d("thrift", 0), !Boolean.getBoolean("eager"));

  /** This pace, changed as one was to make another. */
  public Pace moved(Pace from, Pace to) {
    return new Pace(
        reach * to.reach / from.reach,
        delay * to.delay / from.delay,
        lead * to.lead / from.lead,
        to.thrift == from.thrift ? thrift : to.thrift,
        to.yields == from.yields ? yields : to.yields);
  }

  /** The paces that differ from this one in a single respect. */
  public List<Pace> neighbours() {
    return List.of(
        new Pace(reach * 2, delay * 2, lead, thrift, yields),
        new Pace(reach / 2, delay / 2, lead, thrift, yields),
        new Pace(reach, delay, lead * 4, thrift, yields),
        new Pace(reach, delay, lead / 4, thrift, yields),
        new Pace(reach, delay, lead, thrift == 0 ? THRIFT : 0, yields),
        new Pace(reach, delay, lead, thrift, !yields));
  }

  private static final double THRIFT = d("THRIFT", 0.2);

  static double d(String key, double usual) {
    return Double.parseDouble(System.getProperty(key, "" + usual));
  }
}
