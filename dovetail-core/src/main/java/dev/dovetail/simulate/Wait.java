package dev.dovetail.simulate;

/**
 * How long the compute stream waits for some work.
 *
 * @param queuedMicros how much of that is due to work ahead of it on its stream
 * @param peerMicros how much is due to peers that come late
 */
record Wait(double micros, double queuedMicros, double peerMicros) {
  static final Wait NONE = new Wait(0, 0, 0);

  Wait plus(Wait other) {
    return plus(1, other);
  }

  Wait plus(double times, Wait other) {
    return new Wait(
        micros + times * other.micros,
        queuedMicros + times * other.queuedMicros,
        peerMicros + times * other.peerMicros);
  }
}
