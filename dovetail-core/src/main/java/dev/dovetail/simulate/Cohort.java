package dev.dovetail.simulate;

import java.util.List;
import java.util.function.ObjDoubleConsumer;

/**
 * Devices that behave alike, and so are simulated as one.
 *
 * @param device the id of one of them
 */
record Cohort(int device, int size, List<Command> program) {
  /** Visits each command with which its own program takes time, with how often that runs. */
  void forEachCommand(ObjDoubleConsumer<Command> visitor) {
    visit(program, 1, visitor);
  }

  private static void visit(
      List<Command> commands, double times, ObjDoubleConsumer<Command> visitor) {
    for (Command command : commands) {
      switch (command) {
        case Command.Repeat loop -> visit(loop.body(), times * (double) loop.count(), visitor);
        case Command.Run _, Command.Issue _, Command.Spawn _ -> visitor.accept(command, times);
        case Command.FenceAfter _, Command.FenceFor _ -> {}
        case Command.Await _, Command.AwaitCarried _, Command.Drain _, Command.Restart _ -> {}
      }
    }
  }
}
