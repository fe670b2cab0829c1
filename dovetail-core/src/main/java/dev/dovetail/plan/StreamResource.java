package dev.dovetail.plan;

/** The kinds of async work, and how many of each a schedule may keep in flight. */
public enum StreamResource {
  COLLECTIVES(Integer.MAX_VALUE),
  SEND_0(4),
  SEND_1(4),
  RECV_0(4),
  RECV_1(4),
  COMPUTES(2),
  COPIES(Integer.MAX_VALUE);

  private final int limit;

  StreamResource(int limit) {
    this.limit = limit;
  }

  /** The most in flight at once, given the user's limit on collectives. */
  public int inFlightLimit(int collectiveLimit) {
    return this == COLLECTIVES ? collectiveLimit : limit;
  }

  public boolean communicates() {
    return this != COMPUTES && this != COPIES;
  }
}
