package dev.dovetail.simulate;

import dev.dovetail.model.Load;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The commands of one block in some order, for a device whose peers do the same at the same time.
 */
final class BlockCommands {
  /** A transfer that spans iterations delays the next one, so the steady state is what counts. */
  private static final int ITERATIONS_TO_SETTLE = 3;

  private BlockCommands() {}

  /** The block's steps take these times when alone, loops and branches as wholes. */
  static List<Command> of(Block block, int[] order, double[] thunkMicros, Prices prices) {
    var commands = new ArrayList<Command>();
    boolean startsCarried = false;
    boolean endsCarried = false;
    for (int id : order) {
      Step step = block.step(id);
      if (step instanceof Step.Compute && thunkMicros[id] == 0) {
        continue;
      }
      var site = new Site(block, id);
      Load load = prices.load(block, id);
      if (step.bypassesQueue()) {
        commands.add(new Command.Drain());
      }
      switch (step) {
        case Step.Start start -> {
          commands.add(new Command.Issue(site, start.stream(), thunkMicros[id], load, null));
          if (start.isSync()) {
            commands.add(new Command.Await(site));
          }
          startsCarried |= start.doneId() < 0;
        }
        case Step.Done done when done.startId() >= 0 ->
            commands.add(new Command.Await(new Site(block, done.startId())));
        case Step.Done _ -> {
          commands.add(new Command.AwaitCarried(site));
          endsCarried = true;
        }
        case Step.Collective _ -> {
          commands.add(new Command.Issue(site, Command.OWN_STREAM, thunkMicros[id], load, null));
          commands.add(new Command.Await(site));
        }
        case Step.Compute _, Step.Loop _, Step.Branch _ ->
            commands.add(new Command.Run(site, thunkMicros[id], load));
      }
    }
    return startsCarried && endsCarried ? settled(commands) : commands;
  }

  private static List<Command> settled(List<Command> iteration) {
    var commands = new ArrayList<Command>();
    Collections.nCopies(ITERATIONS_TO_SETTLE, iteration).forEach(commands::addAll);
    commands.add(new Command.Restart());
    commands.addAll(iteration);
    return commands;
  }
}
