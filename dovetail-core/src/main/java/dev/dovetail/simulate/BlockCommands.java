package dev.dovetail.simulate;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;

/**
 * The commands of one block in some order, for a device whose peers do the same at the same time.
 */
final class BlockCommands {
  /** A transfer that spans iterations delays the next one, so the steady state is what counts. */
  private static final int ITERATIONS_TO_SETTLE = 3;

  private final Block block;
  private final double[] thunkMicros;
  private final Prices prices;
  private final List<Command> commands = new ArrayList<>();
  private boolean startsCarried;
  private boolean endsCarried;

  /** The block's thunks take these times when alone, loops and branches as wholes. */
  BlockCommands(Block block, double[] thunkMicros, Prices prices) {
    this.block = block;
    this.thunkMicros = thunkMicros;
    this.prices = prices;
  }

  List<Command> inOrder(int[] order) {
    for (int id : order) {
      add(id, block.thunk(id));
    }
    return finished();
  }

  /** The same with every collective async that could be; see {@link Prospects.Found}. */
  List<Command> allAsync(int[] order, Plan plan) {
    var unawaited = new BitSet();
    for (int id : order) {
      Arrays.stream(block.computation().predecessorIds(id))
          .filter(unawaited::get)
          .forEach(needed -> {
            unawaited.clear(needed);
            await(needed);
          });
      Thunk thunk = block.thunk(id);
      if (plan.maySplit(thunk)) {
        issue(id, 0);
        unawaited.set(id);
      } else if (thunk instanceof Thunk.Start start && start.isSync()) {
        issue(id, start.stream());
      } else {
        add(id, thunk);
      }
    }
    unawaited.stream().forEach(this::await);
    return finished();
  }

  private void add(int id, Thunk thunk) {
    if (thunk.bypassesQueue()) {
      commands.add(new Command.Drain());
    }
    switch (thunk) {
      case Thunk.Start start -> {
        issue(id, start.stream());
        if (start.isSync()) {
          await(id);
        }
        startsCarried |= start.doneId() < 0;
      }
      case Thunk.Done done when done.startId() >= 0 -> await(done.startId());
      case Thunk.Done _ -> {
        commands.add(new Command.AwaitCarried(new ThunkRef(block, id)));
        endsCarried = true;
      }
      case Thunk.Collective _ -> {
        issue(id, Command.OWN_STREAM);
        await(id);
      }
      case Thunk.Compute _, Thunk.Loop _, Thunk.Branch _ -> {
        if (thunkMicros[id] > 0) {
          commands.add(
              new Command.Run(new ThunkRef(block, id), thunkMicros[id], prices.load(block, id)));
        }
      }
    }
  }

  private void issue(int id, int stream) {
    commands.add(
        new Command.Issue(
            new ThunkRef(block, id), stream, thunkMicros[id], prices.load(block, id), null));
  }

  private void await(int id) {
    commands.add(new Command.Await(new ThunkRef(block, id)));
  }

  private List<Command> finished() {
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
