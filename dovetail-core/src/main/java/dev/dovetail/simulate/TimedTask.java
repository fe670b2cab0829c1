package dev.dovetail.simulate;

import dev.dovetail.model.Load;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One execution of a command that takes time, on one device. */
final class TimedTask {
  final TimedDevice device;
  final Command command;
  final ThunkRef site;
  final int stream;
  final Load load;
  final double micros;
  final long serial;

  /** What it takes part in. A permute both sends and receives, and ends when both have. */
  final List<JointWork> parts = new ArrayList<>(1);

  int unfinishedParts;
  int movingParts;
  double stretch = 1;
  boolean hasEnded;
  @Nullable Strand waiter;

  /** The fences that wait for it. */
  final List<JointWork> fences = new ArrayList<>(0);

  double issuedMicros;
  double atHeadMicros;
  double beganMicros;

  /**
   * How long it, or work ahead of it, lacked a peer; until it ends, its stream's total at issue.
   */
  double lateMicros;

  TimedTask(
      TimedDevice device,
      Command command,
      ThunkRef site,
      int stream,
      double micros,
      Load load,
      long serial) {
    this.device = device;
    this.command = command;
    this.site = site;
    this.stream = stream;
    this.micros = micros;
    this.load = load;
    this.serial = serial;
  }

  void shift(double byMicros) {
    issuedMicros += byMicros;
    atHeadMicros += byMicros;
    beganMicros += byMicros;
  }
}
