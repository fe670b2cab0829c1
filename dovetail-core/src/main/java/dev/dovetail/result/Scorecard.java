package dev.dovetail.result;

import java.util.Locale;

/**
 * The few figures by which several compilations of one job are compared.
 *
 * @param prediction the step
 * @param lightStepMicros the step if collectives slow kernels as little as has been measured
 * @param kernelsAloneMicros the time of its kernels if no collective slowed them
 * @param bottleneck what holds the step back most
 * @param loopsCommunicate whether a loop holds a collective
 * @param withinDomains whether some collective stays within the NVLink domains
 * @param acrossDomains whether some collective crosses the network
 */
public record Scorecard(
    Prediction prediction,
    double lightStepMicros,
    double kernelsAloneMicros,
    Bottleneck bottleneck,
    boolean loopsCommunicate,
    boolean withinDomains,
    boolean acrossDomains) {

  /**
   * What holds a step back most.
   *
   * @param kind the resource
   * @param work what uses it, such as {@code all-gather along fsdp} or {@code matmul}
   * @param micros how long the step waits for that work, or spends in it
   */
  public record Bottleneck(Kind kind, String work, double micros) {
    /** A resource. */
    public enum Kind {
      /** The GPU's arithmetic. */
      ARITHMETIC,
      /** The rate of the GPU's memory. */
      MEMORY_BANDWIDTH,
      /** The rate of the links within a domain. */
      NVLINK_BANDWIDTH,
      /** The rate of the network. */
      NETWORK_BANDWIDTH,
      /** The time that collectives take however small they are. */
      LATENCY,
      /** Devices that come later, as in a pipeline's bubble. */
      PEERS,
      /** Copies beside the compute stream, as to and from the host. */
      COPIES;

      /** The name in reports. */
      public String text() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
      }
    }
  }
}
