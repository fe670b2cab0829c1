package dev.dovetail.collective;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;

/** The frontend attributes that steer sends and receives. */
public final class SendRecv {
  /** Lists the source-target pairs. */
  public static final String PAIRS_ATTRIBUTE = Frontend.SEND_RECV_PAIRS.key();

  /** Selects point-to-point stream 1 when it is {@code "1"}. */
  public static final String PIPELINE_ATTRIBUTE = Frontend.SEND_RECV_PIPELINE.key();

  /** Says on which executions each pair transfers. */
  public static final String VALIDATION_ATTRIBUTE = Frontend.SEND_RECV_VALIDATION.key();

  private SendRecv() {}

  /** Whether a chain on this channel may be pipelined; many chains can share channel 0. */
  public static boolean mayPipelineChannel(long channelId) {
    return channelId > 0;
  }

  /** The point-to-point stream, 0 or 1, that a send or a receive uses when there are several. */
  public static int stream(Instruction instruction) {
    return !asksForPointToPointStream(instruction)
            && Frontend.SEND_RECV_PIPELINE.is(instruction, "1")
        ? 1
        : 0;
  }

  /** Whether an instruction, which may be any collective, asks for point-to-point stream 0. */
  public static boolean asksForPointToPointStream(Instruction instruction) {
    return Frontend.COLLECTIVE_STREAM.is(instruction, Collectives.POINT_TO_POINT_STREAM);
  }
}
