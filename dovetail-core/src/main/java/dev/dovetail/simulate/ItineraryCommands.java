package dev.dovetail.simulate;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Operation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Prices the events of devices that were followed through a plan. */
final class ItineraryCommands {
  private final Prices prices;
  private final BlockTimes blocks;

  /** Cohorts that differ only in their peers share one itinerary, and so one program. */
  private final IdentityHashMap<List<Event>, List<Command>> programs = new IdentityHashMap<>();

  private final Map<Event.Run, Command> runs = new HashMap<>();

  ItineraryCommands(Prices prices, BlockTimes blocks) {
    this.prices = prices;
    this.blocks = blocks;
  }

  List<Command> of(List<Event> itinerary) {
    return programs.computeIfAbsent(itinerary, this::commands);
  }

  private List<Command> commands(List<Event> events) {
    var commands = new ArrayList<Command>(events.size());
    for (Event event : events) {
      switch (event) {
        case Event.Run run -> commands.add(runs.computeIfAbsent(run, this::run));
        case Event.Enter(Block block, int id) -> {
          if (block.step(id).bypassesQueue()) {
            commands.add(new Command.Drain());
          }
        }
        case Event.Issue issue -> {
          if (site(issue.operation()).step().bypassesQueue()) {
            commands.add(new Command.Drain());
          }
          commands.add(issue(issue));
        }
        case Event.Spawn spawn -> commands.add(spawn(spawn));
        case Event.Await await -> commands.add(new Command.Await(site(await.operation())));
        case Event.AwaitCarried done ->
            commands.add(new Command.AwaitCarried(new Site(done.block(), done.id())));
        case Event.Repeat loop ->
            commands.add(
                new Command.Repeat(
                    new Site(loop.block(), loop.id()), loop.count(), commands(loop.body())));
        case Event.Endless _ ->
            throw new IllegalStateException("a timed itinerary ends every loop");
      }
    }
    return commands;
  }

  private Command run(Event.Run run) {
    var site = new Site(run.block(), run.id());
    return new Command.Run(site, blocks.micros(site), prices.load(run.block(), run.id()));
  }

  /** A thunk with several communications issues each by itself, with an even part of its time. */
  private Command issue(Event.Issue issue) {
    Site site = site(issue.operation());
    boolean meets = issue.operation().communication().isPresent();
    return new Command.Issue(
        site,
        stream(issue),
        blocks.micros(site) / (meets ? site.step().communications().size() : 1),
        prices.load(site.block(), site.id()),
        meets ? issue : null);
  }

  private Command spawn(Event.Spawn spawn) {
    Site site = site(spawn.call().operation());
    return prices.opened(site.block(), site.id()).isPresent()
        ? new Command.Spawn(site, stream(spawn.call()), commands(spawn.program()))
        : issue(spawn.call());
  }

  private static int stream(Event.Issue issue) {
    return issue.stream() == Event.COMPUTE_STREAM ? Command.OWN_STREAM : issue.stream();
  }

  private static Site site(Operation operation) {
    return new Site(operation.block(), operation.id());
  }
}
