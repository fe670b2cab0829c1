package dev.dovetail.schedule;

import java.util.List;

/**
 * How far a {@link Pacer} strays from a block's own order. Distances are times of kernels in that
 * order, in units of a few typical kernels.
 *
 * @param reach how far ahead it looks for kernels that can fill a wait, and for how long it saves
 *     up those that nothing urgent needs
 * @param lead how long before it is needed a gather that takes no real work should have ended
 * @param isThrifty whether a short wait is sat out, rather than filled with a long kernel ahead of
 *     its turn
 * @param yields whether work that has time enough only joins a stream that is about to fall idle,
 *     which keeps the stream free for urgent work
 */
public record Pace(double reach, double lead, boolean isThrifty, boolean yields) {
  public static final Pace USUAL = new Pace(4, 2, false, true);

  /** The paces that differ from this one in a single respect. */
  public List<Pace> neighbours() {
    return List.of(
        new Pace(reach * 2, lead, isThrifty, yields),
        new Pace(reach / 2, lead, isThrifty, yields),
        withLongerLead(),
        new Pace(reach, lead, !isThrifty, yields),
        new Pace(reach, lead, isThrifty, !yields));
  }

  /** This pace, with gathers that end well before they are needed. */
  public Pace withLongerLead() {
    return new Pace(reach, lead * 4, isThrifty, yields);
  }

  /** This pace, changed as one was to make another. */
  public Pace moved(Pace from, Pace to) {
    return new Pace(
        reach * to.reach / from.reach,
        lead * to.lead / from.lead,
        to.isThrifty == from.isThrifty ? isThrifty : to.isThrifty,
        to.yields == from.yields ? yields : to.yields);
  }
}
